-- MySQL commits each of these statements at once, so each is safe to run again.
-- There is no way down: dropping the counters would repeat IDs.

-- +goose NO TRANSACTION
-- +goose Up
CREATE TABLE IF NOT EXISTS id_alloc (
  biz_tag      VARCHAR(128) CHARACTER SET utf8mb4 /*!80000 COLLATE utf8mb4_0900_as_ci */ /*M! COLLATE utf8mb4_uca1400_as_ci */ NOT NULL
                                               COMMENT 'Name of the sequence. Letter case is ignored',
  max_id       BIGINT NOT NULL DEFAULT 1       COMMENT 'First number not yet reserved. Raise it to skip numbers, never lower it',
  step         BIGINT NOT NULL DEFAULT 1000    COMMENT 'Fewest numbers in one segment',
  max_step     BIGINT NOT NULL DEFAULT 1000000 COMMENT 'Most numbers in one segment. At or below step, the size is fixed at step',
  increment_by BIGINT NOT NULL DEFAULT 1       COMMENT 'Distance from one number to the next. Negative descends',
  min_value    BIGINT NULL                     COMMENT 'Lowest number. NULL is NOMINVALUE',
  max_value    BIGINT NULL                     COMMENT 'Highest number. NULL is NOMAXVALUE',
  `cycle`      BOOLEAN NOT NULL DEFAULT FALSE  COMMENT 'Start over at the bound, repeating numbers',
  fallback     ENUM('snowflake', 'snowflake53', 'none') NOT NULL DEFAULT 'snowflake'
                                               COMMENT 'IDs to serve in an outage. In force only with increment_by 1, no max_value and no cycle',
  failover_gap BIGINT NULL                     COMMENT 'Numbers to skip after a failover. NULL is the default gap',
  description  VARCHAR(256) NULL               COMMENT 'Free text',
  update_time  TIMESTAMP NOT NULL DEFAULT CURRENT_TIMESTAMP ON UPDATE CURRENT_TIMESTAMP
                                               COMMENT 'Last change or reservation',
  high_water   BIGINT NULL                     COMMENT 'Bookkeeping: last number reserved',
  generation   BIGINT NOT NULL DEFAULT (1 + FLOOR(RAND() * 9007199254740991))
                                               COMMENT 'Bookkeeping: a new value makes processes drop their buffers',
  had_fallback BOOLEAN NOT NULL DEFAULT (fallback <> 'none' AND increment_by = 1 AND max_value IS NULL AND `cycle` = 0)
                                               COMMENT 'Bookkeeping: fallback IDs may exist, so numbers stay below 2^52',
  PRIMARY KEY (biz_tag),
  CONSTRAINT `give biz_tag a name, with no space around it` CHECK (biz_tag NOT LIKE ' %' AND biz_tag NOT LIKE '% ' AND CHAR_LENGTH(biz_tag) > 0),
  CONSTRAINT `keep max_id beyond high_water, or IDs would repeat` CHECK (high_water IS NULL
    OR increment_by > 0 AND (max_id > high_water OR max_id = 9223372036854775807)
    OR increment_by < 0 AND (max_id < high_water OR max_id = -9223372036854775808)
    OR increment_by = 0),
  CONSTRAINT `keep max_id below 2^52, where fallback IDs begin` CHECK (CASE
    WHEN max_id < 4503599627370496 THEN 1
    WHEN had_fallback = 0 AND (fallback = 'none' OR increment_by <> 1 OR max_value IS NOT NULL OR `cycle` <> 0) THEN 1
    WHEN max_id - 4503599627370496 < increment_by THEN 1
    ELSE 0 END = 1),
  CONSTRAINT `start max_id between min_value and max_value` CHECK (increment_by = 0
    OR increment_by > 0 AND (min_value IS NULL OR max_id >= min_value)
    OR increment_by < 0 AND (max_value IS NULL OR max_id <= max_value)),
  CONSTRAINT `set step from 1 to 10^12` CHECK (step BETWEEN 1 AND 1000000000000),
  CONSTRAINT `set max_step from 0 to 10^12` CHECK (max_step BETWEEN 0 AND 1000000000000),
  CONSTRAINT `set increment_by above or below 0` CHECK (increment_by <> 0),
  CONSTRAINT `set min_value below max_value` CHECK (min_value < max_value),
  CONSTRAINT `to cycle, set max_value (min_value when descending)` CHECK (`cycle` = 0
    OR increment_by > 0 AND max_value IS NOT NULL AND max_value > COALESCE(min_value, 1)
    OR increment_by < 0 AND min_value IS NOT NULL AND min_value < COALESCE(max_value, -1)),
  CONSTRAINT `set cycle and had_fallback to TRUE or FALSE` CHECK (`cycle` IN (0, 1) AND had_fallback IN (0, 1)),
  CONSTRAINT `set failover_gap to 0 or more, or NULL` CHECK (failover_gap >= 0)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COMMENT 'idalloc: one row per sequence. Use INSERT and UPDATE, never REPLACE';

CREATE TABLE IF NOT EXISTS id_worker (
  worker  SMALLINT NOT NULL                COMMENT 'Snowflake worker, 1 to 1023',
  `until` BIGINT NOT NULL DEFAULT 0        COMMENT 'Unix second up to which its time is reserved. Never lower it',
  token   BIGINT NULL                      COMMENT 'Lets the holder renew and release. NULL when nobody may',
  holder  VARCHAR(255) NOT NULL DEFAULT '' COMMENT 'Host and process that took it last',
  PRIMARY KEY (worker),
  CONSTRAINT `keep worker from 1 to 1023` CHECK (worker BETWEEN 1 AND 1023)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COMMENT 'idalloc: leases on snowflake workers';

INSERT IGNORE INTO id_worker (worker)
WITH RECURSIVE digit (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM digit WHERE n < 31)
SELECT high.n * 32 + low.n FROM digit AS high, digit AS low WHERE high.n + low.n > 0;

CREATE TABLE IF NOT EXISTS id_server (
  id            TINYINT NOT NULL              COMMENT 'Always 1',
  server        VARCHAR(100) COLLATE utf8mb4_bin NOT NULL
                                              COMMENT 'The server last written to, with its boot if it does not flush each commit',
  fence_enabled BOOLEAN NOT NULL DEFAULT TRUE COMMENT 'Skip ahead when another server answers. Switch off only where no commit can be lost',
  fences        BIGINT NOT NULL DEFAULT 0     COMMENT 'Fences so far',
  fenced_at     BIGINT NOT NULL DEFAULT 0     COMMENT 'Unix second of the last fence',
  installation  BIGINT NOT NULL               COMMENT 'Random: tells these tables from others at the same address',
  PRIMARY KEY (id),
  CONSTRAINT `keep one row in id_server` CHECK (id = 1)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COMMENT 'idalloc: guards against a failover that lost writes';

INSERT IGNORE INTO id_server (id, installation, server)
VALUES (1, 1 + FLOOR(RAND() * 9007199254740991), CONCAT(/*!80000 @@global.server_uuid, */ /*M! @@global.server_id, */
  IF(@@global.innodb_flush_log_at_trx_commit IN (1, 3) AND (@@global.log_bin = 0 OR @@global.sync_binlog = 1), '', CONCAT('/', UUID_SHORT() >> 24))));
