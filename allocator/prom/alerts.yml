# Prometheus alert rules for package prom. List this file under rule_files.
#
# A steady sequence holds 54 to 60 minutes of numbers by default, and a lost database is
# noticed within one. The thresholds assume a scrape every 30 s or sooner.
groups:
  - name: idalloc-before-the-fallback
    rules:
      - alert: IdallocDatabaseDown
        expr: idalloc_database_up == 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot reach its ID database"
          description: It serves buffered numbers, then fallback IDs. Its log record "database unavailable" has the cause.

      - alert: IdallocSequenceFailing
        expr: idalloc_failing_sequences > 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot reserve for {{ $value }} sequences, though the database is up"
          description: Its log record "sequence unavailable" names them. Look for an open transaction that locks their rows of id_alloc.

      - alert: IdallocBufferRunningOut
        expr: idalloc_buffered_seconds < 300 and (idalloc_database_up == 0 or idalloc_failing_sequences > 0)
        for: 30s
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot reserve, and has {{ $value | humanizeDuration }} of numbers left"
          description: After that, sequences with a fallback serve snowflake IDs, and the others return errors.

      - alert: IdallocBufferTooShort
        expr: idalloc_buffered_seconds < 180 and idalloc_database_up == 1 and idalloc_failing_sequences == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} holds only {{ $value | humanizeDuration }} of numbers"
          description: An outage would reach the fallback before anyone could act. Raise the sequence's cover, or what keeps it below that.

      - alert: IdallocBelowCover
        expr: idalloc_sequences_below_cover > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "max_step or the failover gap keeps {{ $value }} sequences of {{ $labels.instance }} below their cover"
          description: Their numbers would run out early in an outage. The status page and Stats name them, with the values to set. If a short buffer is meant, lower cover.

      - alert: IdallocDatabaseFlapping
        expr: increase(idalloc_outages_total[30m]) > 3.5
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} keeps losing its ID database"
          description: Its log records "outage over" have the causes.

      - alert: IdallocReservationsSlow
        expr: rate(idalloc_reservation_duration_seconds_sum[30m]) / rate(idalloc_reservation_duration_seconds_count[30m]) > 0.5
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Reservations by {{ $labels.instance }} take {{ $value | humanizeDuration }}"
          description: One that reaches the timeout, 2 s by default, starts an outage. Look at the database's load and commit latency.

  - name: idalloc-before-errors
    rules:
      - alert: IdallocFallbackNotReady
        expr: idalloc_lease_ready == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot make fallback IDs"
          description: In an outage it returns errors once its buffers are empty. See its log, its state directory and `idalloc workers`.

      - alert: IdallocLeaseRunningDown
        expr: idalloc_lease_remaining_seconds < 5400 and idalloc_lease_ready == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The snowflake lease of {{ $labels.instance }} has {{ $value | humanizeDuration }} left"
          description: Its last 15 minutes are used up by IDs alone. Bring the database back, or see the log for why renewals fail. After a fence this is expected for an hour, until the process takes a new lease.

      - alert: IdallocSequenceFillingUp
        expr: idalloc_used_ratio > 0.8
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "A sequence of {{ $labels.instance }} has used {{ $value | humanizePercentage }} of its range"
          description: At its bound it returns errors, and no fallback stands in. Find it with `idalloc list`, and move the bound or widen the column.

      # The first half adds up what the processes of a job hand out: 1 / idalloc_range_seconds is the part of what is left
      # that each uses in a second. The second half also sees other writers, but only in the fullest sequence. It takes
      # the median of its growth in an hour, which the jump of a fence does not move. Each half looks back a day, so that
      # a busy hour does not fire it, and also wants a tenth of that rate at present, so that it ends soon after the remedy.
      - alert: IdallocSequenceEndingSoon
        expr: |
          (
            avg_over_time(sum by (job) (1 / idalloc_range_seconds)[1d:5m]) * 30 * 86400 > 1
            and avg_over_time(sum by (job) (1 / idalloc_range_seconds)[30m:5m]) * 300 * 86400 > 1
          ) or (
            quantile_over_time(0.5, (max by (job) (idalloc_used_ratio) - max by (job) (idalloc_used_ratio offset 1h))[1d:1h]) * 30 * 24
              > 1 - max by (job) (idalloc_used_ratio)
            and count_over_time((max by (job) (idalloc_used_ratio offset 1h))[1d:1h]) >= 5
            and (max by (job) (idalloc_used_ratio) - max by (job) (idalloc_used_ratio offset 1h)) * 300 * 24
              > 1 - max by (job) (idalloc_used_ratio)
          )
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "At its recent rate, a sequence of {{ $labels.job }} ends within 30 days"
          description: Find it with `idalloc list`, and move its bound or widen its narrowest column.

  - name: idalloc-afterwards
    rules:
      - alert: IdallocServingFallback
        expr: increase(idalloc_ids_total{source="fallback"}[5m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has handed out fallback IDs"
          description: They are unique, but far above the sequence's numbers. The log record "outage over" gives the first and the last.

      # The second half catches a process that fenced before its first scrape.
      - alert: IdallocFenced
        expr: increase(idalloc_fences_total[15m]) > 0 or (idalloc_fences_total > 0 unless idalloc_fences_total offset 15m)
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.instance }} skipped past writes that the database may have lost"
          description: That is expected after a failover or a restore. Otherwise check that only one server takes writes.
