-- The first release ignores these columns, and each is safe to ignore.
-- MySQL has no ADD COLUMN IF NOT EXISTS, so a query picks each statement: that makes it safe to run again.

-- +goose NO TRANSACTION
-- +goose Up
SET @idalloc_statement = (SELECT IF(COUNT(*) > 0, 'DO 0', 'ALTER TABLE id_server
  ADD boot        VARCHAR(100) COLLATE utf8mb4_bin NULL COMMENT ''Bookkeeping: the server last written to, and when it started'',
  ADD boot_fences BIGINT NULL COMMENT ''Bookkeeping: the value of fences when boot was written. boot is void if they differ''')
  FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = 'id_server' AND column_name = 'boot');
PREPARE idalloc_statement FROM @idalloc_statement;
EXECUTE idalloc_statement;

-- A table that came from a fork of Leaf may have a column kind of its own. That is renamed, and Leaf's view then shows it
-- under its old name. The view goes without it meanwhile, so that reservations go on. Elsewhere these steps do nothing.
SET @idalloc_kind = (SELECT MIN(LOWER(column_name)) FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = 'id_alloc'
  AND LOWER(column_name) IN ('column_max', 'kind', 'leaf_alloc_kind'));
SET @idalloc_columns = (SELECT GROUP_CONCAT(CONCAT('`', REPLACE(column_name, '`', '``'), '`') ORDER BY ordinal_position)
  FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = 'id_alloc' AND LOWER(column_name) NOT IN ('kind', 'leaf_alloc_kind',
    'max_step', 'increment_by', 'min_value', 'max_value', 'cycle', 'fallback', 'failover_gap', 'high_water', 'generation', 'had_fallback'));
SET @idalloc_view = (SELECT CONCAT('CREATE OR REPLACE ALGORITHM = MERGE SQL SECURITY ', security_type, ' VIEW leaf_alloc AS SELECT ')
  FROM information_schema.views WHERE table_schema = DATABASE() AND table_name = 'leaf_alloc' AND @idalloc_kind <> 'column_max');
SET @idalloc_statement = COALESCE(CONCAT(@idalloc_view, @idalloc_columns, ' FROM id_alloc'), 'DO 0');
PREPARE idalloc_statement FROM @idalloc_statement;
EXECUTE idalloc_statement;
SET @idalloc_statement = IF(@idalloc_kind = 'kind', 'ALTER TABLE id_alloc RENAME COLUMN kind TO leaf_alloc_kind', 'DO 0');
PREPARE idalloc_statement FROM @idalloc_statement;
EXECUTE idalloc_statement;
SET @idalloc_statement = COALESCE(CONCAT(@idalloc_view, @idalloc_columns, ', leaf_alloc_kind AS kind FROM id_alloc'), 'DO 0');
PREPARE idalloc_statement FROM @idalloc_statement;
EXECUTE idalloc_statement;

SET @idalloc_statement = (SELECT IF(COUNT(*) > 0, 'DO 0', 'ALTER TABLE id_alloc
  ADD kind ENUM(''segments'', ''snowflake'', ''snowflake53'') NOT NULL DEFAULT ''segments''
    COMMENT ''Serve numbers from segments, or snowflake IDs at all times'',
  ADD column_min BIGINT NULL COMMENT ''Bookkeeping: lowest value that all remembered columns hold'',
  ADD column_max BIGINT NULL COMMENT ''Bookkeeping: highest value that all remembered columns hold'',
  ADD CONSTRAINT `set kind to segments, or give the sequence a fallback in force` CHECK (kind = ''segments''
    OR fallback <> ''none'' AND increment_by = 1 AND max_value IS NULL AND `cycle` = 0)')
  FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = 'id_alloc' AND column_name = 'column_max');
PREPARE idalloc_statement FROM @idalloc_statement;
EXECUTE idalloc_statement;
DEALLOCATE PREPARE idalloc_statement;
