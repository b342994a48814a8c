# MySQL for trying idalloc. The passwords are public, so the port is on loopback only.
#
#   docker compose up --wait
#   go run ./cmd/idalloc next orders --create -n 5 --dsn 'idalloc:idalloc@tcp(127.0.0.1:3306)/idalloc'
#   docker compose down    # with --volumes, the data goes too
#
# With --profile server, the ID server is built and started too: see docs/server.md.
x-idalloc: &idalloc
  profiles: [server]
  build: .
  environment:
    IDALLOC_DSN: idalloc:idalloc@tcp(mysql:3306)/idalloc
    IDALLOC_TOKEN: ${IDALLOC_TOKEN:-idalloc}

services:
  mysql:
    image: ${MYSQL_IMAGE:-mysql:8.4}
    # Where DNS does not answer, looking up each client delays its login by ten seconds.
    command: [--skip-name-resolve]
    environment:
      MYSQL_ROOT_PASSWORD: root
      MYSQL_DATABASE: idalloc
      MYSQL_USER: idalloc
      MYSQL_PASSWORD: idalloc
    ports:
      - 127.0.0.1:${MYSQL_PORT:-3306}:3306
    volumes:
      - data:/var/lib/mysql
    healthcheck:
      # Over TCP, because the image's set-up server answers on the socket before the real one is up.
      test: [CMD, mysql, --host=127.0.0.1, --user=idalloc, --password=idalloc, --database=idalloc, --execute=SELECT 1]
      interval: 2s
      timeout: 5s
      retries: 5
      start_period: 2m

  migrate:
    <<: *idalloc
    command: [migrate]
    depends_on:
      mysql: { condition: service_healthy }

  server:
    <<: *idalloc
    ports:
      - 127.0.0.1:${IDALLOC_PORT:-8080}:8080
    stop_grace_period: 30s
    depends_on:
      migrate: { condition: service_completed_successfully }

volumes:
  data:
