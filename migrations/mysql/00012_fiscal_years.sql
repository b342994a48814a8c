-- A series with a fiscal year has a field such as {fy} in its format. A program that ignores this column
-- does not know that field either, so it refuses the series.

-- +goose NO TRANSACTION
-- +goose Up
SET @idalloc_statement = (SELECT IF(COUNT(*) > 0, 'DO 0', 'ALTER TABLE id_series
  ADD year_starts VARCHAR(10) NOT NULL DEFAULT '''' COMMENT ''First day of the fiscal year, such as 04-01, or empty. Never change it''')
  FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = 'id_series' AND column_name = 'year_starts');
PREPARE idalloc_statement FROM @idalloc_statement;
EXECUTE idalloc_statement;
DEALLOCATE PREPARE idalloc_statement;
