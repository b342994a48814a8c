-- A series counts each period in a row of id_alloc, such as _series:so:2026-03-01. This table says how it prints them.

-- +goose NO TRANSACTION
-- +goose Up
CREATE TABLE IF NOT EXISTS id_series (
  name         VARCHAR(100) COLLATE utf8mb4_unicode_520_ci NOT NULL
                                     COMMENT 'Name of the series. Letter case and accents are ignored. Never change it',
  format       VARCHAR(128) NOT NULL COMMENT 'Such as SO-{yyyy}{mm}{dd}-{n:6}. Never change it',
  zone         VARCHAR(64) NOT NULL  COMMENT 'Such as Asia/Shanghai or +08:00. Never change it',
  `reset`      ENUM('day', 'month', 'year', 'never') NOT NULL
                                     COMMENT 'How often numbers start again at 1. Never change it',
  step         BIGINT NOT NULL       COMMENT 'Copied to the row of each new period',
  max_step     BIGINT NOT NULL       COMMENT 'Copied to the row of each new period',
  failover_gap BIGINT NOT NULL       COMMENT 'Copied to the row of each new period',
  PRIMARY KEY (name)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COMMENT 'idalloc: one row per series. Add them with idalloc series create';
