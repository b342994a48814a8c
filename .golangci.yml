version: "2"

run:
  timeout: 15m
  allow-parallel-runners: true

linters:
  default: standard
  enable:
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocheckcompilerdirectives
    - misspell
    - nilnesserr
    - nolintlint
    - reassign
    - rowserrcheck
    - unconvert
    - usestdlibvars
    - wastedassign
  settings:
    depguard:
      rules:
        containers:
          files: ["!**/integration_test/**"]
          deny:
            - pkg: github.com/testcontainers
              desc: it would add itself to the go.sum of every importer; keep it in integration_test
        engine-apart-from-tools:
          files: ["**/internal/engine/**", "**/internal/store/**", "**/internal/sequence/**", "!$test"]
          deny:
            - pkg: github.com/idalloc/idalloc/internal/admin
              desc: a service links engine, store and sequence, and must not link what only commands need
            - pkg: github.com/idalloc/idalloc/internal/server
              desc: a service links engine, store and sequence, and must not link the ID server
            - pkg: github.com/idalloc/idalloc/internal/compare
              desc: a service links engine, store and sequence, and must not link the measurements
        store-below-engine:
          files: ["**/internal/store/**", "**/internal/sequence/**", "!**/storetest/**", "!$test"]
          deny:
            - pkg: github.com/idalloc/idalloc/internal/engine
              desc: the engine is built on store and sequence; move what both need down into one of them
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets:
      - std-error-handling

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable:
    - gofmt
