-- The column of ../mysql, where it is explained. No table of a SQLite file was ever adopted, so there is nothing to convert.

-- +goose Up
ALTER TABLE id_column ADD set_aside TEXT;
