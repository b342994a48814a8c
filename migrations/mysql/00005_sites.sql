-- What `idalloc site add` records. The first release ignores all of it: a CHECK
-- that the command adds, and the workers that it parks, are what bind a process.

-- +goose NO TRANSACTION
-- +goose Up
CREATE TABLE IF NOT EXISTS id_site (
  number             TINYINT NOT NULL      COMMENT 'From 1. It chooses the range of numbers',
  name               VARCHAR(64) NOT NULL  COMMENT 'As given to idalloc site add',
  address            VARCHAR(512) NOT NULL COMMENT 'Where its database was last seen, for people',
  installation       BIGINT NOT NULL       COMMENT 'id_server.installation of its database',
  first_installation BIGINT NOT NULL       COMMENT 'id_server.installation of the first site',
  delivered          BOOLEAN NOT NULL      COMMENT 'Its database has received the numbers and the workers',
  PRIMARY KEY (number),
  UNIQUE (name),
  UNIQUE (installation)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COMMENT 'idalloc: on the first site, all further ones; on those, their own row. Never delete one';

CREATE TABLE IF NOT EXISTS id_site_worker (
  worker  SMALLINT NOT NULL COMMENT 'A worker that the first site has given away',
  site    TINYINT NOT NULL  COMMENT 'id_site.number of its owner',
  `until` BIGINT NOT NULL   COMMENT 'Unix second up to which the first site may have used it',
  PRIMARY KEY (worker)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COMMENT 'idalloc: the workers of the sites in id_site';

SET @idalloc_statement = (SELECT IF(COUNT(*) > 0, 'DO 0', 'ALTER TABLE id_server
  ADD site TINYINT NULL COMMENT ''Bookkeeping: 0 on the first of several sites, id_site.number on the others''')
  FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = 'id_server' AND column_name = 'site');
PREPARE idalloc_statement FROM @idalloc_statement;
EXECUTE idalloc_statement;
DEALLOCATE PREPARE idalloc_statement;
