-- The tables of ../mysql, where each column is explained.

-- +goose Up
CREATE TABLE id_column (
  biz_tag       TEXT NOT NULL,
  server        TEXT NOT NULL,
  database_name TEXT NOT NULL,
  table_name    TEXT NOT NULL,
  column_name   TEXT NOT NULL,
  dsn           TEXT NOT NULL,
  adopted       INTEGER NOT NULL,
  table_count   INTEGER NOT NULL,
  column_type   TEXT NOT NULL,
  column_min    INTEGER NOT NULL,
  column_max    INTEGER NOT NULL,
  PRIMARY KEY (biz_tag, server, database_name, table_name, column_name)
);

CREATE TABLE id_adoption (
  biz_tag       TEXT NOT NULL,
  server        TEXT NOT NULL,
  database_name TEXT NOT NULL,
  table_name    TEXT NOT NULL,
  room_end      INTEGER NOT NULL,
  pending       INTEGER NOT NULL,
  raised_from   INTEGER NOT NULL,
  counter       INTEGER NOT NULL,
  counter_since INTEGER NOT NULL,
  PRIMARY KEY (biz_tag, server, database_name, table_name)
);
