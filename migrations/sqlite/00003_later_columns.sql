-- The columns of ../mysql, where each is explained. A file has no boot to record.

-- +goose Up
ALTER TABLE id_alloc ADD kind TEXT NOT NULL COLLATE NOCASE DEFAULT 'segments'
  CONSTRAINT "set kind to segments, snowflake or snowflake53" CHECK (kind IN ('segments', 'snowflake', 'snowflake53'))
  CONSTRAINT "set kind to segments, or give the sequence a fallback in force" CHECK (kind = 'segments'
    OR fallback <> 'none' AND increment_by = 1 AND max_value IS NULL AND cycle = 0);
ALTER TABLE id_alloc ADD column_min INTEGER;
ALTER TABLE id_alloc ADD column_max INTEGER;
