# MySQL for trying idalloc. The passwords are public, so the port is on loopback only.
#
#   docker compose up --wait
#   go run ./cmd/idalloc next orders --create -n 5 --dsn 'idalloc:idalloc@tcp(127.0.0.1:3306)/idalloc'
#   docker compose down    # with --volumes, the data goes too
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

volumes:
  data:
