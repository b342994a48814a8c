-- A file's commits wait for no replica, so they need no probe. This file keeps the versions in step.

-- +goose Up
SELECT 1;
