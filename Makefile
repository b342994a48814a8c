# docs/testing.md describes these targets.

CACHE := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/idalloc
LINTER_VERSION := 2.12.2
LINTER := $(CACHE)/golangci-lint-$(LINTER_VERSION)
OTHER_MYSQL_VERSIONS := 8.0 9

PACKAGES ?= ./...
WHOLE_SUITE = $(filter ./...,$(PACKAGES))
IDALLOC_TEST_REQUIRE ?= server
# SQLite is C that has been translated to Go. Checking its pointers, as -race does by default, would only cost time.
RACE := -race -gcflags=modernc.org/...=-d=checkptr=0
# Tests often wait for a server, so one more package runs at a time than there are cores.
GO_TEST = PATH="$$PATH:$(CACHE)/bin" go test $(RACE) -count=1 -p $$(($$(getconf _NPROCESSORS_ONLN) + 1)) -timeout 30m $(TESTFLAGS)
GO_BENCH = IDALLOC_TEST_REQUIRE=server go test -p 1 -timeout 60m -run '^$$'
PER_CALL := '^Benchmark(Baseline|Draw|Leased|Next|NextInBurst|NextSustained|Peers|Decode)$$'

.PHONY: quick test test-all lint linter bench compare tradeoff dist server

# Go's test cache stays on, so a second run repeats only what a change can affect.
quick:
	go test -short $(TESTFLAGS) $$(go list $(PACKAGES) | grep -v /integration_test)

# Many packages' tests build the command and the examples. Compiled first, they are compiled once.
test: server
	@scripts/install-server galera || echo "The Galera cases will be skipped, and without MariaDB its cases too." >&2
	@scripts/install-server haproxy || echo "The HAProxy case will be skipped." >&2
	@scripts/install-server redis || echo "The case with redis-cli will be skipped." >&2
	$(if $(WHOLE_SUITE),go build ./cmd/idalloc/... ./examples/...)
	IDALLOC_TEST_REQUIRE=$(IDALLOC_TEST_REQUIRE) $(GO_TEST) $(PACKAGES)
	$(if $(WHOLE_SUITE),go test -count=1 -timeout 30m $(TESTFLAGS) ./internal/testkit/simulation)
	$(if $(WHOLE_SUITE),go test -count=1 -run LongOutage ./allocator)

test-all:
	@for version in 8.4 $(OTHER_MYSQL_VERSIONS); do scripts/install-server mysql $$version || exit; done
	@scripts/install-server promtool
	IDALLOC_TEST_SLOW=1 $(MAKE) test IDALLOC_TEST_REQUIRE=all
	$(GO_BENCH) -bench FleetStart ./integration_test/allocator
	@for version in $(OTHER_MYSQL_VERSIONS); do \
		echo "MySQL $$version"; \
		IDALLOC_TEST_MYSQLD="$(CACHE)/mysql-$$version/bin/mysqld" IDALLOC_TEST_REQUIRE=all \
			$(GO_TEST) $(if $(WHOLE_SUITE),./integration_test/...,$(PACKAGES)) || exit; \
	done

# With the tests' flags, lint and tests share what has been compiled.
lint: export GOFLAGS += $(RACE)
lint: linter
	@unformatted=$$(gofmt -l .) && [ -z "$$unformatted" ] || { echo "Run gofmt -w on: $$unformatted" >&2; exit 1; }
	go vet ./...
	"$(LINTER)/bin/golangci-lint" run

linter: $(LINTER)/bin/golangci-lint

# conda-forge's build saves minutes of compiling.
$(LINTER)/bin/golangci-lint:
	micromamba create --yes --quiet --prefix "$(LINTER)" --override-channels --channel conda-forge golangci-lint=$(LINTER_VERSION) >/dev/null || \
		GOBIN="$(LINTER)/bin" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(LINTER_VERSION)

bench: server
	$(GO_BENCH) -bench $(PER_CALL) -cpu 1,2,8 $(PACKAGES)
	$(GO_BENCH) -bench . -skip $(PER_CALL) $(PACKAGES)

compare: server
	go run ./integration_test/cmd/with-mysql go run ./cmd/idalloc compare --allow-set-global $(ARGS)

tradeoff:
	scripts/refresh-tradeoff $(ARGS)

dist:
	scripts/dist

# With a Docker engine, only the cases that wire several servers together need a local one.
server:
	@scripts/install-server any || { docker info >/dev/null 2>&1 && echo "Using Docker alone." >&2; }
