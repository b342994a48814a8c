-- The column of ../mysql, where it is explained.

-- +goose Up
ALTER TABLE id_series ADD year_starts TEXT NOT NULL DEFAULT '';
