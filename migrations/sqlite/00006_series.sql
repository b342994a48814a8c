-- The table of ../mysql, where each column is explained.

-- +goose Up
CREATE TABLE id_series (
  name         TEXT NOT NULL COLLATE NOCASE PRIMARY KEY,
  format       TEXT NOT NULL,
  zone         TEXT NOT NULL,
  reset        TEXT NOT NULL CHECK (reset IN ('day', 'month', 'year', 'never')),
  step         INTEGER NOT NULL,
  max_step     INTEGER NOT NULL,
  failover_gap INTEGER NOT NULL
) STRICT;
