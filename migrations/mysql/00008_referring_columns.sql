-- The second release ignores id_column.set_aside, and that is safe: it looks at no referring columns when it changes a sequence.
-- MySQL has no ADD COLUMN IF NOT EXISTS, so a query picks that statement. The column comes last, and marks this migration as done.

-- +goose NO TRANSACTION
-- +goose Up
SET @idalloc_due = (SELECT COUNT(*) = 0 FROM information_schema.columns
  WHERE table_schema = DATABASE() AND table_name = 'id_column' AND column_name = 'set_aside');

-- Without id_column, earlier releases recorded an adoption only in the description, as "adopted from [database.]table.column".
-- A part with a dot or a quote in it stands in backticks. Such adoptions get their rows in id_column and id_adoption here.
SET @idalloc_part = CONVERT('(`([^`]|``)+`|[^.`]+)' USING utf8mb4) COLLATE utf8mb4_bin;
SET @idalloc_mark = CONCAT('^adopted from ', @idalloc_part, '([.]', @idalloc_part, '){1,2}$');
SET @idalloc_convert = (SELECT @idalloc_due AND COUNT(*) > 0 FROM id_alloc
  WHERE column_max IS NULL AND CONVERT(description USING utf8mb4) COLLATE utf8mb4_bin REGEXP @idalloc_mark);

-- Safe updates, which some clients switch on, would refuse these statements even where they change nothing.
SET @idalloc_safe_updates = @@SESSION.sql_safe_updates;
SET SESSION sql_safe_updates = 0;

-- Rows that a dropped sequence of the same name left behind must not come to count.
-- A query picks these statements, so that only a user with such adoptions needs the DELETE right.
SET @idalloc_statement = IF(@idalloc_convert, 'DELETE stale FROM id_column AS stale JOIN id_alloc AS adopter ON stale.biz_tag = CONVERT(adopter.biz_tag USING utf8mb4) COLLATE utf8mb4_bin
WHERE adopter.column_max IS NULL', 'DO 0');
PREPARE idalloc_statement FROM @idalloc_statement;
EXECUTE idalloc_statement;
SET @idalloc_statement = IF(@idalloc_convert, 'DELETE stale FROM id_adoption AS stale JOIN id_alloc AS adopter ON stale.biz_tag = CONVERT(adopter.biz_tag USING utf8mb4) COLLATE utf8mb4_bin
WHERE adopter.column_max IS NULL AND NOT stale.pending', 'DO 0');
PREPARE idalloc_statement FROM @idalloc_statement;
EXECUTE idalloc_statement;

-- A column that this user cannot see keeps the widest range, and `idalloc doctor` then says to read it again.
INSERT INTO id_column (biz_tag, server, database_name, table_name, column_name, dsn, adopted, table_count, column_type, column_min, column_max)
SELECT biz_tag, '', IF(part3 = '', '', part1), IF(part3 = '', part1, part2), IF(part3 = '', part2, part3), '', TRUE, 0, 'unknown', -9223372036854775808, 9223372036854775807
FROM (
  SELECT biz_tag,
    IF(quoted1 LIKE '`%', REPLACE(SUBSTRING(quoted1, 2, CHAR_LENGTH(quoted1) - 2), '``', '`'), quoted1) AS part1,
    IF(quoted2 LIKE '`%', REPLACE(SUBSTRING(quoted2, 2, CHAR_LENGTH(quoted2) - 2), '``', '`'), quoted2) AS part2,
    IF(quoted3 LIKE '`%', REPLACE(SUBSTRING(quoted3, 2, CHAR_LENGTH(quoted3) - 2), '``', '`'), quoted3) AS part3
  FROM (
    SELECT biz_tag, quoted1, REGEXP_SUBSTR(rest, @idalloc_part) AS quoted2, SUBSTRING(rest, CHAR_LENGTH(REGEXP_SUBSTR(rest, @idalloc_part)) + 2) AS quoted3
    FROM (
      SELECT biz_tag, REGEXP_SUBSTR(whole, @idalloc_part) AS quoted1, SUBSTRING(whole, CHAR_LENGTH(REGEXP_SUBSTR(whole, @idalloc_part)) + 2) AS rest
      FROM (
        SELECT biz_tag, SUBSTRING(CONVERT(description USING utf8mb4) COLLATE utf8mb4_bin, CHAR_LENGTH('adopted from ') + 1) AS whole FROM id_alloc
        WHERE @idalloc_convert AND column_max IS NULL AND CONVERT(description USING utf8mb4) COLLATE utf8mb4_bin REGEXP @idalloc_mark
      ) AS marked
    ) AS first_cut
  ) AS second_cut
) AS parts;

-- Only whole numbers can have been adopted. The first condition spares MariaDB a look at every table of the server.
UPDATE id_column AS remembered JOIN (
  SELECT table_schema, table_name, column_name, column_type, column_type LIKE '%unsigned%' AS is_unsigned,
    9223372036854775807 >> GREATEST(0, 64 - (column_type LIKE '%unsigned%') - ELT(FIELD(data_type, 'tinyint', 'smallint', 'mediumint', 'int', 'bigint'), 8, 16, 24, 32, 64)) AS highest
  FROM information_schema.columns WHERE @idalloc_convert AND data_type IN ('tinyint', 'smallint', 'mediumint', 'int', 'bigint')
) AS live ON remembered.database_name = CONVERT(IF(live.table_schema = DATABASE(), '', live.table_schema) USING utf8mb4) COLLATE utf8mb4_bin
  AND remembered.table_name = CONVERT(live.table_name USING utf8mb4) COLLATE utf8mb4_bin
  AND remembered.column_name = CONVERT(live.column_name USING utf8mb4) COLLATE utf8mb4_bin
SET remembered.table_count = 1, remembered.column_type = live.column_type, remembered.column_max = live.highest,
  remembered.column_min = IF(live.is_unsigned, 0, -1 - CAST(live.highest AS SIGNED))
WHERE @idalloc_convert AND remembered.table_count = 0;

-- The room is what lies between min_value and max_value. A sequence whose maximum was lifted has left it.
INSERT IGNORE INTO id_adoption (biz_tag, server, database_name, table_name, room_end, pending, raised_from, counter, counter_since)
SELECT remembered.biz_tag, '', remembered.database_name, remembered.table_name,
  IF(adopter.min_value IS NOT NULL AND adopter.max_value < remembered.column_max, adopter.max_value, 0), FALSE, 0, 0, 0
FROM id_alloc AS adopter JOIN id_column AS remembered ON remembered.biz_tag = CONVERT(adopter.biz_tag USING utf8mb4) COLLATE utf8mb4_bin
WHERE @idalloc_convert AND adopter.column_max IS NULL;

UPDATE id_alloc AS adopter JOIN id_column AS remembered ON remembered.biz_tag = CONVERT(adopter.biz_tag USING utf8mb4) COLLATE utf8mb4_bin
SET adopter.column_min = remembered.column_min, adopter.column_max = remembered.column_max, adopter.update_time = adopter.update_time
WHERE @idalloc_convert AND adopter.column_max IS NULL;

SET SESSION sql_safe_updates = @idalloc_safe_updates;

SET @idalloc_statement = IF(@idalloc_due, 'ALTER TABLE id_column
  ADD set_aside TEXT NULL COMMENT ''Columns that only seem by their names to refer to these, one on each line''', 'DO 0');
PREPARE idalloc_statement FROM @idalloc_statement;
EXECUTE idalloc_statement;
DEALLOCATE PREPARE idalloc_statement;
