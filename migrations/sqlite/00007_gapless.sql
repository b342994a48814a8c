-- Gapless counters live beside their documents in MySQL or MariaDB. This file keeps the versions in step.

-- +goose Up
SELECT 1;
