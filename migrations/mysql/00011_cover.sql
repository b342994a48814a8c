-- A program that ignores cover sizes its segments by a rule of its own, which repeats no ID.
-- The column needs no CHECK, so MySQL adds it without copying the table.

-- +goose NO TRANSACTION
-- +goose Up

-- A table from a fork of Leaf may have a column cover of its own. The comment tells them apart, so that
-- this fails on the duplicate name instead of reading the fork's values as seconds.
SET @idalloc_statement = (SELECT IF(COUNT(*) > 0, 'DO 0', 'ALTER TABLE id_alloc
  ADD cover INT UNSIGNED NOT NULL DEFAULT 3600 COMMENT ''Seconds of numbers that a process keeps in memory, at its measured rate''')
  FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = 'id_alloc' AND column_name = 'cover'
    AND column_comment LIKE 'Seconds of numbers%');
PREPARE idalloc_statement FROM @idalloc_statement;
EXECUTE idalloc_statement;

-- The defaults of new rows. Rows that exist keep their values.
SET @idalloc_statement = 'ALTER TABLE id_alloc
  ALTER max_step SET DEFAULT 100000000,
  ALTER fallback SET DEFAULT ''snowflake53''';
PREPARE idalloc_statement FROM @idalloc_statement;
EXECUTE idalloc_statement;
DEALLOCATE PREPARE idalloc_statement;
