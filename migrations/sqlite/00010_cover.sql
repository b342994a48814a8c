-- The column of ../mysql, where it is explained.

-- +goose Up
ALTER TABLE id_alloc ADD cover INTEGER NOT NULL DEFAULT 3600
  CONSTRAINT "set cover from 0 to 4294967295 seconds" CHECK (cover BETWEEN 0 AND 4294967295);
