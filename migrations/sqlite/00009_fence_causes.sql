-- The columns of ../mysql, where each is explained. A file has no boot and no site, but
-- gets those columns too, so that one query reads id_server on both.

-- +goose Up
ALTER TABLE id_alloc ADD server_epoch INTEGER;
ALTER TABLE id_worker ADD server_epoch INTEGER;
ALTER TABLE id_server ADD boot TEXT;
ALTER TABLE id_server ADD boot_fences INTEGER;
ALTER TABLE id_server ADD site INTEGER;
ALTER TABLE id_server ADD mark REAL NOT NULL DEFAULT 16777215;
ALTER TABLE id_server ADD epoch INTEGER NOT NULL DEFAULT 0;
ALTER TABLE id_server ADD skipped INTEGER NOT NULL DEFAULT 0;
ALTER TABLE id_server ADD skipped_at INTEGER NOT NULL DEFAULT 0;
