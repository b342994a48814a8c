-- A process that suspects a stall changes this column, to see whether commits finish. Nothing reads it.
-- MySQL has no ADD COLUMN IF NOT EXISTS, so a query picks the statement.

-- +goose NO TRANSACTION
-- +goose Up
SET @idalloc_statement = (SELECT IF(COUNT(*) > 0, 'DO 0', 'ALTER TABLE id_worker
  ADD probe BIGINT NULL COMMENT ''Bookkeeping: written to see whether commits finish''')
  FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = 'id_worker' AND column_name = 'probe');
PREPARE idalloc_statement FROM @idalloc_statement;
EXECUTE idalloc_statement;
DEALLOCATE PREPARE idalloc_statement;
