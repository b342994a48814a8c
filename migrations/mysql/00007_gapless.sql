-- The tables of package gapless. They belong in the database that holds the numbered documents.
-- No fence touches them: a failover loses a number only together with its document.

-- +goose NO TRANSACTION
-- +goose Up
CREATE TABLE IF NOT EXISTS id_gapless (
  name         VARBINARY(128) NOT NULL        COMMENT 'Name of the counter, with A to Z in lower case',
  scope        VARBINARY(255) NOT NULL        COMMENT 'Such as a tenant or a shop. Compared as bytes',
  period       VARBINARY(10) NOT NULL         COMMENT '2026-03-01, 2026-03, 2026 or all',
  first_number BIGINT NOT NULL                COMMENT 'Where the period began',
  n            BIGINT NOT NULL AUTO_INCREMENT COMMENT 'Last number taken. Always given: AUTO_INCREMENT only makes the server return it',
  PRIMARY KEY (name, scope, period),
  KEY (n)
) ENGINE = InnoDB COMMENT 'idalloc: one row per gapless counter, scope and period';

CREATE TABLE IF NOT EXISTS id_gapless_lock (
  slot SMALLINT NOT NULL PRIMARY KEY COMMENT '0 to 1023'
) ENGINE = InnoDB COMMENT 'idalloc: rows to lock while a row of id_gapless may not exist yet';

INSERT IGNORE INTO id_gapless_lock (slot)
WITH RECURSIVE digit (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM digit WHERE n < 31)
SELECT high.n * 32 + low.n FROM digit AS high, digit AS low;
