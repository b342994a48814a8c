-- Sites need MySQL. This keeps the two directories at the same versions.

-- +goose Up
