-- The column and the defaults of ../mysql, where they are explained.

-- +goose Up
ALTER TABLE id_alloc ADD cover INTEGER NOT NULL DEFAULT 3600
  CONSTRAINT "set cover from 0 to 4294967295 seconds" CHECK (cover BETWEEN 0 AND 4294967295);

-- SQLite cannot alter a default. Editing the table's definition is its documented way, and unlike a copy it keeps
-- what an admin has added to the table. In a sqlite3 shell that refuses this, first enter: .dbconfig defensive off
PRAGMA writable_schema = ON;
UPDATE sqlite_schema SET sql = replace(replace(sql,
  'NOT NULL DEFAULT 1000000,', 'NOT NULL DEFAULT 100000000,'), 'DEFAULT ''snowflake'',', 'DEFAULT ''snowflake53'',')
WHERE type = 'table' AND name = 'id_alloc';
PRAGMA writable_schema = RESET;
