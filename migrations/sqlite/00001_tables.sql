-- The tables of ../mysql, where each column is explained.

-- +goose Up
CREATE TABLE id_alloc (
  biz_tag      TEXT NOT NULL COLLATE NOCASE PRIMARY KEY,
  max_id       INTEGER NOT NULL DEFAULT 1,
  step         INTEGER NOT NULL DEFAULT 1000,
  max_step     INTEGER NOT NULL DEFAULT 1000000,
  increment_by INTEGER NOT NULL DEFAULT 1,
  min_value    INTEGER,
  max_value    INTEGER,
  cycle        INTEGER NOT NULL DEFAULT 0,
  fallback     TEXT NOT NULL COLLATE NOCASE DEFAULT 'snowflake',
  failover_gap INTEGER,
  description  TEXT,
  update_time  TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP,
  high_water   INTEGER,
  generation   INTEGER NOT NULL DEFAULT (1 + (random() & 9007199254740990)),
  had_fallback INTEGER NOT NULL DEFAULT 0,
  CONSTRAINT "give biz_tag 1 to 128 characters, with no space around them" CHECK (length(biz_tag) BETWEEN 1 AND 128 AND biz_tag = trim(biz_tag)),
  CONSTRAINT "keep max_id beyond high_water, or IDs would repeat" CHECK (high_water IS NULL
    OR increment_by > 0 AND (max_id > high_water OR max_id = 9223372036854775807)
    OR increment_by < 0 AND (max_id < high_water OR max_id = -9223372036854775808)
    OR increment_by = 0),
  CONSTRAINT "keep max_id below 2^52, where fallback IDs begin" CHECK (max_id < 4503599627370496
    OR had_fallback = 0 AND (fallback = 'none' OR increment_by <> 1 OR max_value IS NOT NULL OR cycle <> 0)
    OR max_id - 4503599627370496 < increment_by),
  CONSTRAINT "start max_id between min_value and max_value" CHECK (increment_by = 0
    OR increment_by > 0 AND (min_value IS NULL OR max_id >= min_value)
    OR increment_by < 0 AND (max_value IS NULL OR max_id <= max_value)),
  CONSTRAINT "set step from 1 to 10^12" CHECK (step BETWEEN 1 AND 1000000000000),
  CONSTRAINT "set max_step from 0 to 10^12" CHECK (max_step BETWEEN 0 AND 1000000000000),
  CONSTRAINT "set increment_by above or below 0" CHECK (increment_by <> 0),
  CONSTRAINT "set min_value below max_value" CHECK (min_value < max_value),
  CONSTRAINT "to cycle, set max_value (min_value when descending)" CHECK (cycle = 0
    OR increment_by > 0 AND max_value IS NOT NULL AND max_value > coalesce(min_value, 1)
    OR increment_by < 0 AND min_value IS NOT NULL AND min_value < coalesce(max_value, -1)),
  CONSTRAINT "set cycle and had_fallback to TRUE or FALSE" CHECK (cycle IN (0, 1) AND had_fallback IN (0, 1)),
  CONSTRAINT "set fallback to snowflake, snowflake53 or none" CHECK (fallback IN ('snowflake', 'snowflake53', 'none')),
  CONSTRAINT "set failover_gap to 0 or more, or NULL" CHECK (failover_gap >= 0)
) STRICT;

-- SQLite has neither defaults that read other columns nor ON UPDATE.
-- +goose StatementBegin
CREATE TRIGGER id_alloc_had_fallback AFTER INSERT ON id_alloc
WHEN NEW.fallback <> 'none' AND NEW.increment_by = 1 AND NEW.max_value IS NULL AND NEW.cycle = 0
BEGIN
  UPDATE id_alloc SET had_fallback = 1 WHERE biz_tag = NEW.biz_tag;
END;
-- +goose StatementEnd

-- +goose StatementBegin
CREATE TRIGGER id_alloc_update_time AFTER UPDATE ON id_alloc
BEGIN
  UPDATE id_alloc SET update_time = CURRENT_TIMESTAMP WHERE biz_tag = NEW.biz_tag;
END;
-- +goose StatementEnd

CREATE TABLE id_worker (
  worker INTEGER NOT NULL PRIMARY KEY CHECK (worker BETWEEN 1 AND 1023),
  until  INTEGER NOT NULL DEFAULT 0,
  token  INTEGER,
  holder TEXT NOT NULL DEFAULT ''
) STRICT;

WITH RECURSIVE number (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM number WHERE n < 1023)
INSERT INTO id_worker (worker) SELECT n FROM number;

CREATE TABLE id_server (
  id            INTEGER NOT NULL PRIMARY KEY CHECK (id = 1),
  server        TEXT NOT NULL,
  fence_enabled INTEGER NOT NULL DEFAULT 1,
  fences        INTEGER NOT NULL DEFAULT 0,
  fenced_at     INTEGER NOT NULL DEFAULT 0,
  installation  INTEGER NOT NULL
) STRICT;

INSERT INTO id_server (id, server, installation) VALUES (1, 'sqlite', 1 + (random() & 9007199254740990));
