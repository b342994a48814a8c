-- Only commands use these tables: drawing IDs needs no right on them.
-- No foreign key ties them to id_alloc, which `migrate --from-leaf` replaces. Their rows count only while
-- the sequence has a column_max, so those that a DELETE from id_alloc leaves behind do no harm.

-- +goose NO TRANSACTION
-- +goose Up
CREATE TABLE IF NOT EXISTS id_column (
  biz_tag       VARCHAR(128) NOT NULL COMMENT 'The sequence, spelled as in id_alloc',
  server        VARCHAR(255) NOT NULL COMMENT 'Address of the server that has the tables. Empty for this one',
  database_name VARCHAR(80) NOT NULL  COMMENT 'May hold *. Empty for this database',
  table_name    VARCHAR(80) NOT NULL  COMMENT 'May hold *',
  column_name   VARCHAR(80) NOT NULL,
  dsn           TEXT NOT NULL         COMMENT 'How the server was reached, without a password',
  adopted       BOOLEAN NOT NULL      COMMENT 'The sequence took over from the AUTO_INCREMENT of these columns',
  table_count   BIGINT NOT NULL       COMMENT 'Tables that matched when they were last read',
  column_type   TEXT NOT NULL         COMMENT 'Type of the narrowest',
  column_min    BIGINT NOT NULL       COMMENT 'Lowest value that all of them hold',
  column_max    BIGINT NOT NULL       COMMENT 'Highest value that all of them hold',
  PRIMARY KEY (biz_tag, server, database_name, table_name, column_name)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin COMMENT 'idalloc: the columns that take the IDs of each sequence';

CREATE TABLE IF NOT EXISTS id_adoption (
  biz_tag       VARCHAR(128) NOT NULL COMMENT 'The sequence, spelled as in id_alloc',
  server        VARCHAR(255) NOT NULL COMMENT 'Address of the server that has the table. Empty for this one',
  database_name VARCHAR(80) NOT NULL  COMMENT 'Empty for this database',
  table_name    VARCHAR(80) NOT NULL,
  room_end      BIGINT NOT NULL       COMMENT 'Last number set aside for the sequence, or 0 once the adoption is finished',
  pending       BOOLEAN NOT NULL      COMMENT 'A run has begun to raise the AUTO_INCREMENT, and has not ended',
  raised_from   BIGINT NOT NULL       COMMENT 'Where the AUTO_INCREMENT stood when that run raised it, or 0 before',
  counter       BIGINT NOT NULL       COMMENT 'The AUTO_INCREMENT as planned, or as last seen',
  counter_since BIGINT NOT NULL       COMMENT 'Unix second since which it is known to stand there',
  PRIMARY KEY (biz_tag, server, database_name, table_name)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin COMMENT 'idalloc: how far `idalloc adopt` has come with each table';
