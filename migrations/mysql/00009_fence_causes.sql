-- What tells a server that went back under its own name. A program that ignores these columns neither
-- sets off a fence nor calls one off. A query picks each statement, which makes it safe to run again.

-- +goose NO TRANSACTION
-- +goose Up

-- The rows that exist get the first epoch from the default, with no write to any of them. A later row that
-- is inserted without an epoch must have none, or it would look as if it had missed a fence.
SET @idalloc_statement = (SELECT IF(COUNT(*) > 0, 'DO 0', 'ALTER TABLE id_alloc
  ADD server_epoch BIGINT NULL DEFAULT 0 COMMENT ''Bookkeeping: id_server.epoch at the last write. Any other value but NULL sets off a fence''')
  FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = 'id_alloc' AND column_name = 'server_epoch');
PREPARE idalloc_statement FROM @idalloc_statement;
EXECUTE idalloc_statement;
SET @idalloc_statement = 'ALTER TABLE id_alloc
  ALTER server_epoch SET DEFAULT NULL';
PREPARE idalloc_statement FROM @idalloc_statement;
EXECUTE idalloc_statement;

SET @idalloc_statement = (SELECT IF(COUNT(*) > 0, 'DO 0', 'ALTER TABLE id_worker
  ADD server_epoch BIGINT NULL DEFAULT 0 COMMENT ''Bookkeeping: id_server.epoch at the last write. Any other value but NULL sets off a fence''')
  FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = 'id_worker' AND column_name = 'server_epoch');
PREPARE idalloc_statement FROM @idalloc_statement;
EXECUTE idalloc_statement;

-- id_server comes last, since programs take its columns for a sign that the others are there.
SET @idalloc_statement = (SELECT IF(COUNT(*) > 0, 'DO 0', 'ALTER TABLE id_server
  ADD mark       FLOAT NOT NULL DEFAULT 16777215 COMMENT ''Bookkeeping: 16777215, which a dump rounds. Any other value sets off a fence'',
  ADD epoch      BIGINT NOT NULL DEFAULT 0 COMMENT ''Bookkeeping: a fence raises it, and writes it into every sequence and worker'',
  ADD skipped    BIGINT NOT NULL DEFAULT 0 COMMENT ''Bookkeeping: the sum of all that idalloc fence --skip N was given. New rows start past it'',
  ADD skipped_at BIGINT NOT NULL DEFAULT 0 COMMENT ''Bookkeeping: Unix second of the last such fence''')
  FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = 'id_server' AND column_name = 'mark');
PREPARE idalloc_statement FROM @idalloc_statement;
EXECUTE idalloc_statement;
DEALLOCATE PREPARE idalloc_statement;
