openapi: 3.0.3
info:
  title: idalloc
  version: "1"
  description: |
    Unique 64-bit IDs. Under /v1, IDs and other 64-bit values are JSON strings. No answer may be cached.
    A request for IDs may be repeated, on any server: the IDs of a lost answer are a gap.
    Where a route takes POST as well as GET, its parameters may also be sent as a form.
    A token needs the right draw for IDs, status for / and /metrics, and remote for /v1/store. A name outside its patterns
    is a 403 whether it exists or not, and under /v1/store a 404. A count above its max_range is a 403.
security:
  - token: []
  - {}
tags:
  - name: rest
  - name: operations
  - { name: leaf, description: The routes of Meituan's Leaf. }
  - name: tinyid
    description: |
      The routes of Didi's tinyid. Only these take the token as a parameter. Every failure has status 200:
      a Simple route then sends an empty body, and the others code 5 (the token is wrong, or may not do that) or 6.
  - { name: vesta, description: The routes of vesta-id-generator. }
  - name: store
    description: |
      What allocator/remote reserves with. Numbers or time are the caller's only once it has read `matched: true`
      in the answer to its own write. Any call may be repeated, on any server.

paths:
  /v1/sequences/{name}/next:
    parameters:
      - $ref: "#/components/parameters/name"
    get: &next
      tags: [rest]
      summary: Draw one ID
      responses:
        "200": { $ref: "#/components/responses/ID" }
        default: &failure { $ref: "#/components/responses/Failure" }
    post: *next

  /v1/sequences/{name}/batch:
    parameters:
      - $ref: "#/components/parameters/name"
      - { name: count, in: query, required: true, example: 3, schema: { type: integer, minimum: 1, maximum: 100000 } }
    get: &batch
      tags: [rest]
      summary: Draw several IDs, which need not be consecutive
      responses:
        "200":
          description: Exactly count IDs.
          content:
            application/json:
              schema:
                type: object
                required: [ids]
                properties:
                  ids: { type: array, items: &int64 { $ref: "#/components/schemas/Int64" } }
        default: *failure
    post: *batch

  /v1/sequences/{name}/range:
    parameters:
      - $ref: "#/components/parameters/name"
      - { name: count, in: query, required: true, example: 500, schema: { type: integer, format: int64, minimum: 1, maximum: 10000000000 } }
    get: &range
      tags: [rest]
      summary: Reserve consecutive numbers, for a bulk load
      description: It reserves all of them or none. A count above the sequence's failover gap is a 400. In an outage it fails, since fallback IDs are not consecutive.
      responses:
        "200":
          description: The numbers from first to last, both included, increment_by apart.
          content:
            application/json:
              schema:
                type: object
                required: [first, last, increment_by, count]
                properties: { first: *int64, last: *int64, increment_by: *int64, count: { type: integer, format: int64 } }
        default: *failure
    post: *range

  /v1/series/{name}/next:
    parameters:
      - &series { name: name, in: path, required: true, description: The series., example: so, schema: { type: string } }
      - &at
        name: at
        in: query
        description: The number's date or time, from 10 years back to the next period. Without a zone it is in the series'.
        example: now
        schema: { type: string, default: now }
    get: &seriesNext
      tags: [rest]
      summary: Draw one number of a series
      responses:
        "200":
          description: Such as SO-20260301-000001.
          content:
            application/json:
              schema: { type: object, required: [number], properties: { number: { type: string } } }
        default: *failure
    post: *seriesNext

  /v1/series/{name}/batch:
    parameters:
      - *series
      - *at
      - { name: count, in: query, required: true, example: 3, schema: { type: integer, minimum: 1, maximum: 1000 } }
    get: &seriesBatch
      tags: [rest]
      summary: Draw several numbers of a series, all of one date
      responses:
        "200":
          description: Exactly count numbers, which need not be consecutive.
          content:
            application/json:
              schema: { type: object, required: [numbers], properties: { numbers: { type: array, items: { type: string } } } }
        default: *failure
    post: *seriesBatch

  /v1/decode:
    get:
      tags: [rest]
      summary: Split an ID, UUID or ULID into its parts
      parameters:
        - { name: id, in: query, required: true, example: "893353197568077825", schema: { type: string } }
        - name: layout
          in: query
          description: |
            A preset's name, a definition, ulid, or uuid-swapped for a UUID as UUID_TO_BIN(u, 1) stores it.
            Without it, the value tells which of a sequence's sources made it.
          example: vesta
          schema: { type: string }
        - $ref: "#/components/parameters/tz"
      responses:
        "200":
          description: The parts that the layout has.
          content:
            application/json:
              schema:
                type: object
                required: [id, layout]
                properties:
                  id: { type: string }
                  layout: { type: string, description: "A layout's name; or sequence, uuid or ulid." }
                  time: { type: string, format: date-time }
                  time_if_swapped: { type: string, format: date-time, description: Given for a UUID that makes sense only as uuid-swapped. }
                  unix_ms: &integer { type: integer, format: int64 }
                  worker: *integer
                  sequence: *integer
                  version: *integer
                  type: *integer
                  method: *integer
        default: *failure

  /v1/make:
    get:
      tags: [rest]
      summary: Make an ID from its parts
      description: It reserves nothing, so the same parts give the same ID. No lease has worker 0.
      parameters:
        - name: time
          in: query
          required: true
          description: RFC 3339, a SQL datetime, a date, Unix milliseconds or now.
          example: "2026-03-01T14:30:00Z"
          schema: { type: string }
        - $ref: "#/components/parameters/tz"
        - { name: worker, in: query, example: 7, schema: &zero { type: integer, minimum: 0, default: 0 } }
        - { name: sequence, in: query, example: 1, schema: *zero }
        - { name: layout, in: query, example: vesta, schema: { type: string, default: snowflake } }
        - { name: version, in: query, example: 0, schema: &natural { type: integer, minimum: 0 } }
        - { name: type, in: query, example: 1, schema: *natural }
        - { name: method, in: query, example: 2, schema: *natural }
      responses:
        "200": { $ref: "#/components/responses/ID" }
        default: *failure

  /v1/openapi.yaml:
    get:
      tags: [operations]
      summary: This file
      responses:
        "200": { description: This file., content: { application/yaml: {} } }
        default: *failure

  /:
    get:
      tags: [operations]
      summary: The status page
      security: [{ token: [] }, { tokenAsPassword: [] }, {}]
      parameters:
        - { name: name, in: query, description: Show only sequences with this in their name., example: ord, schema: { type: string } }
      responses:
        "200": { description: "Sequences, buffers, the lease and recent outages.", content: { text/html: {} } }
        "401": { description: A page that says how to sign in., content: { text/html: {} } }
        default: *failure

  /healthz:
    get:
      tags: [operations]
      summary: Whether this server should get requests
      security: []
      responses:
        "200":
          description: The database is up, or the fallback is ready.
          content: &health
            application/json:
              schema:
                type: object
                required: [status]
                properties:
                  status: { type: string, enum: [ok, fallback, unavailable] }
        "503": { description: Neither is., content: *health }
        default: *failure

  /metrics:
    get:
      tags: [operations]
      summary: Metrics for Prometheus
      responses:
        "200": { description: The text format., content: { text/plain: {} } }
        default: *failure

  /api/segment/get/{key}:
    parameters:
      - &key { name: key, in: path, required: true, example: orders, schema: { type: string } }
    get: &leafSegment
      tags: [leaf]
      summary: Draw one ID of the sequence called key
      responses: &leafResponses
        "200":
          description: Digits alone. They are labelled as JSON if Accept starts with that.
          content:
            text/plain: { schema: *int64 }
            application/json: { schema: *integer }
        "500": *failure
        default: *failure
    post: *leafSegment

  /api/snowflake/get/{key}:
    parameters: [*key]
    get: &leafSnowflake
      tags: [leaf]
      summary: Draw a snowflake ID with Leaf's epoch; key is ignored
      responses: *leafResponses
    post: *leafSnowflake

  /decodeSnowflakeId:
    parameters:
      - { name: snowflakeId, in: query, required: true, example: "1256557484213448722", schema: { type: string } }
    get: &leafDecode
      tags: [leaf]
      summary: Split one of Leaf's snowflake IDs
      responses:
        "200":
          description: The parts, or errorMsg alone.
          content:
            application/json:
              schema:
                type: object
                properties:
                  timestamp: { type: string, description: "Unix milliseconds, then the time in the server's zone in brackets." }
                  workerId: *int64
                  sequenceId: *int64
                  errorMsg: { type: string }
        default: *failure
    post: *leafDecode

  /tinyid/id/nextId:
    parameters: &tinyidBatch
      - &bizType { name: bizType, in: query, required: true, description: The sequence., example: orders, schema: { type: string } }
      - name: batchSize
        in: query
        description: More than 100,000 counts as 100,000.
        example: 3
        schema: { type: integer, minimum: 1, default: 1 }
    get: &tinyidNext
      tags: [tinyid]
      summary: Draw IDs
      security: &tinyidSecurity [{ tokenAsParameter: [] }, { token: [] }, {}]
      responses:
        "200":
          description: The IDs, as JSON numbers.
          content:
            application/json:
              schema:
                type: object
                required: [data, code, message]
                properties:
                  data: { type: array, nullable: true, items: *integer }
                  code: &tinyidCode { type: integer, enum: [200, 5, 6] }
                  message: { type: string }
        default: *failure
    post: *tinyidNext

  /tinyid/id/nextIdSimple:
    parameters: *tinyidBatch
    get: &tinyidNextSimple
      tags: [tinyid]
      summary: Draw IDs, as text
      security: *tinyidSecurity
      responses:
        "200": { description: "Such as 4,5,6.", content: { text/plain: { schema: { type: string } } } }
        default: *failure
    post: *tinyidNextSimple

  /tinyid/id/nextSegmentId:
    parameters: [*bizType]
    get: &tinyidSegment
      tags: [tinyid]
      summary: Reserve the sequence's step of numbers, for the client to hand out
      description: In an outage it fails, since fallback IDs are not consecutive.
      security: *tinyidSecurity
      responses:
        "200":
          description: |
            The numbers above currentId, up to maxId, that leave remainder when divided by delta.
            Ask for the next segment on reaching loadingId.
          content:
            application/json:
              schema:
                type: object
                required: [data, code, message]
                properties:
                  data:
                    type: object
                    nullable: true
                    required: [currentId, loadingId, maxId, delta, remainder]
                    properties: { currentId: *integer, loadingId: *integer, maxId: *integer, delta: *integer, remainder: *integer }
                  code: *tinyidCode
                  message: { type: string }
        default: *failure
    post: *tinyidSegment

  /tinyid/id/nextSegmentIdSimple:
    parameters: [*bizType]
    get: &tinyidSegmentSimple
      tags: [tinyid]
      summary: Reserve a segment, as text
      security: *tinyidSecurity
      responses:
        "200":
          description: "currentId,loadingId,maxId,delta,remainder, such as 0,200,1000,1,0."
          content: { text/plain: { schema: { type: string } } }
        default: *failure
    post: *tinyidSegmentSimple

  /genid:
    get: &genid
      tags: [vesta]
      summary: Draw a vesta ID, with method 2
      responses: &vestaID
        "200": { description: Digits alone., content: { application/json: { schema: *integer } } }
        default: *failure
    post: *genid

  /expid:
    parameters:
      - { name: id, in: query, required: true, example: "1138565321850880", schema: *int64 }
    get: &expid
      tags: [vesta]
      summary: Split a vesta ID
      responses:
        "200":
          description: The raw fields.
          content:
            application/json:
              schema:
                type: object
                required: [machine, seq, time, genMethod, type, version]
                properties: { machine: *integer, seq: *integer, time: *integer, genMethod: *integer, type: *integer, version: *integer }
        default: *failure
    post: *expid

  /transtime:
    parameters:
      - &rawTime { name: time, in: query, required: true, description: The field as /expid shows it., example: 12758739, schema: *integer }
    get: &transtime
      tags: [vesta]
      summary: Show a time field in the server's zone
      responses:
        "200": { description: "Such as Thu May 28 16:05:39 CST 2015.", content: { text/plain: { schema: { type: string } } } }
        default: *failure
    post: *transtime

  /makeid:
    parameters:
      - *rawTime
      - { name: seq, in: query, required: true, example: 1, schema: *natural }
      - { name: machine, in: query, example: 1, schema: { type: integer, default: 0 } }
      - { name: genMethod, in: query, example: 2, schema: { type: integer, default: 2 } }
      - { name: type, in: query, description: The default is the server's., example: 0, schema: { type: integer } }
      - { name: version, in: query, example: 0, schema: { type: integer, default: 0 } }
    get: &makeid
      tags: [vesta]
      summary: Make a vesta ID from its fields; -1 leaves one at its default
      responses: *vestaID
    post: *makeid

  /v1/store/check:
    post:
      tags: [store]
      summary: Test that the database would take writes
      requestBody: &empty
        required: true
        content: { application/json: { schema: { type: object }, example: {} } }
      responses:
        "200":
          description: installation tells these tables from any others.
          content:
            application/json:
              schema: { type: object, required: [installation], properties: { installation: *int64 } }
        default: *failure

  /v1/store/get:
    post:
      tags: [store]
      summary: Read a sequence's row
      requestBody: &oneName
        required: true
        content:
          application/json:
            schema: { type: object, required: [biz_tag], properties: { biz_tag: { type: string } } }
            example: { biz_tag: orders }
      responses:
        "200": { description: The row., content: { application/json: { schema: &row { $ref: "#/components/schemas/Row" } } } }
        default: *failure

  /v1/store/peek:
    post:
      tags: [store]
      summary: Read a sequence's row, and wait for no lock
      requestBody: *oneName
      responses:
        "200":
          description: The row. If it is locked, this is what was last committed, and may lag.
          content:
            application/json:
              schema: { type: object, required: [row, locked], properties: { row: *row, locked: { type: boolean } } }
        default: *failure

  /v1/store/get_many:
    post:
      tags: [store]
      summary: Read several rows
      requestBody:
        required: true
        content:
          application/json:
            schema: { type: object, required: [biz_tags], properties: { biz_tags: { type: array, maxItems: 500, items: { type: string } } } }
            example: { biz_tags: [orders, missing] }
      responses:
        "200":
          description: The rows in any order, without those that are missing or locked.
          content:
            application/json:
              schema: { type: object, required: [rows], properties: { rows: { type: array, items: *row } } }
        default: *failure

  /v1/store/names:
    post:
      tags: [store]
      summary: List the sequences whose names have a prefix
      requestBody:
        required: true
        content:
          application/json:
            schema: { type: object, properties: { prefix: { type: string } } }
            example: { prefix: ord }
      responses:
        "200":
          description: The names.
          content:
            application/json:
              schema: { type: object, required: [biz_tags], properties: { biz_tags: { type: array, items: { type: string } } } }
        default: *failure

  /v1/store/advance:
    post:
      tags: [store]
      summary: Reserve count numbers of a positive, ascending sequence
      description: |
        It matches if the row has this definition and generation, and a max_id from lowest to highest.
        count may be as large as the greater of step and max_step, or 10,000 where that is 1.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [row, count, lowest, highest]
              properties: { row: *row, count: *int64, lowest: *int64, highest: *int64 }
            example:
              row: &exampleRow
                biz_tag: orders
                step: "1000"
                max_step: "1000000"
                increment_by: "1"
                min_value: null
                max_value: null
                cycle: false
                fallback: snowflake
                failover_gap: null
                max_id: "1"
                high_water: null
                generation: "42"
                had_fallback: true
              count: "1000"
              lowest: "1"
              highest: "1000000000"
      responses:
        "200":
          description: If it matched, the numbers are the count before max_id. A max_id of 0 says that they are unknown, and so a gap.
          content:
            application/json:
              schema: { type: object, required: [matched, max_id], properties: { matched: { type: boolean }, max_id: *int64 } }
        default: *failure

  /v1/store/swap:
    post:
      tags: [store]
      summary: Move a counter forward, if the row is still exactly this
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [row, next]
              properties:
                row: *row
                next:
                  type: object
                  required: [max_id, high_water, generation, had_fallback]
                  properties:
                    max_id: *int64
                    high_water: *int64
                    generation: *int64
                    had_fallback: { type: boolean }
            example:
              row: *exampleRow
              next: { max_id: "1001", high_water: "1000", generation: "42", had_fallback: true }
      responses:
        "200":
          description: Whether it was written.
          content:
            application/json:
              schema: { type: object, required: [matched], properties: { matched: { type: boolean } } }
        default: *failure

  /v1/store/worker:
    post:
      tags: [store]
      summary: Read a worker's row
      requestBody:
        required: true
        content:
          application/json:
            schema: { type: object, required: [worker], properties: { worker: &workerID { type: integer, minimum: 1, maximum: 1023 } } }
            example: { worker: 7 }
      responses: &workerResponses
        "200":
          description: The row, and the database's time.
          content:
            application/json:
              schema:
                type: object
                required: [row, unix_ms]
                properties: { row: &worker { $ref: "#/components/schemas/Worker" }, unix_ms: *integer }
        default: *failure

  /v1/store/oldest_worker:
    post:
      tags: [store]
      summary: Read one of the rows with the smallest until
      requestBody: *empty
      responses: *workerResponses

  /v1/store/swap_worker:
    post:
      tags: [store]
      summary: Take, renew or release a lease, if the row still has this until and token
      description: Lowering until is a release. It matches only with the release_key that this server gave for the lease, and only once. To a token without the pattern *, any lease but its own shows the token 1, and can only be taken, with a later until.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [row, next]
              properties:
                row: *worker
                next:
                  type: object
                  required: [until, token, holder]
                  properties: { until: *integer, token: *int64, holder: { type: string, maxLength: 255 } }
                release_key: { type: string }
            example:
              row: { worker: 7, until: 0, token: "0", holder: "" }
              next: { until: 1700007200, token: "42", holder: "shop-1:17" }
      responses:
        "200":
          description: Whether it was written. Send release_key with the lease's next swap.
          content:
            application/json:
              schema: { type: object, required: [matched], properties: { matched: { type: boolean }, release_key: { type: string } } }
        default: *failure

  /v1/store/fence:
    post:
      tags: [store]
      summary: Skip past lost writes, if there is cause
      description: The causes are another database server than the one last written to, and a worker's row that is behind rewound.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                rewound: { type: object, required: [worker, until], properties: { worker: *workerID, until: *integer } }
            example: {}
      responses:
        "200":
          description: Whether there was cause.
          content:
            application/json:
              schema: { type: object, required: [applied], properties: { applied: { type: boolean } } }
        default: *failure

components:
  securitySchemes:
    token: { type: http, scheme: bearer }
    tokenAsParameter: { type: apiKey, in: query, name: token }
    tokenAsPassword: { type: http, scheme: basic, description: "Any user, and the token as the password." }

  parameters:
    name:
      name: name
      in: path
      required: true
      description: The sequence, in any ASCII case. Write a slash as %2F.
      example: orders
      schema: { type: string, minLength: 1, maxLength: 128 }
    tz:
      name: tz
      in: query
      description: A zone's name, or an offset.
      example: Asia/Shanghai
      schema: { type: string, default: UTC }

  responses:
    ID:
      description: One ID.
      content:
        application/json:
          schema: { type: object, required: [id], properties: { id: *int64 } }
    Failure:
      description: |
        By status: 400 bad_request; 401 unauthorized; 403 forbidden; 404 not_found (a sequence or series) or no_route;
        405 method_not_allowed; 409 exhausted, invalid_sequence or other_server; 413 too_large;
        415 unsupported_media_type; 422 refused; 503 unavailable, busy or setup.
        Leaf's routes for IDs answer 500 for any failure to draw one.
      content:
        application/json:
          schema:
            type: object
            required: [code, message]
            properties:
              code:
                type: string
                enum:
                  [bad_request, unauthorized, forbidden, not_found, no_route, method_not_allowed, exhausted, invalid_sequence,
                   other_server, too_large, unsupported_media_type, refused, unavailable, busy, setup]
              message: { type: string, description: "The cause and the remedy, for people." }

  schemas:
    Int64: { type: string, pattern: "^-?[0-9]{1,19}$", description: A signed 64-bit integer in decimal. }
    OptionalInt64: { type: string, pattern: "^-?[0-9]{1,19}$", nullable: true }
    Row:
      type: object
      description: A row of id_alloc.
      required:
        [biz_tag, step, max_step, increment_by, min_value, max_value, cycle, fallback, failover_gap,
         max_id, high_water, generation, had_fallback]
      properties:
        biz_tag: { type: string }
        step: *int64
        max_step: *int64
        increment_by: *int64
        min_value: &optionalInt64 { $ref: "#/components/schemas/OptionalInt64" }
        max_value: *optionalInt64
        cycle: { type: boolean }
        fallback: { type: string, enum: [snowflake, snowflake53, none] }
        failover_gap: *optionalInt64
        max_id: *int64
        high_water: *optionalInt64
        generation: *int64
        had_fallback: { type: boolean }
        kind: { type: string, enum: [snowflake, snowflake53], description: In answers only. Left out for segments. }
        column_min: &columnBound
          type: string
          pattern: "^-?[0-9]{1,19}$"
          description: What all of the sequence's remembered columns hold. In answers only, and left out if there are none.
        column_max: *columnBound
        cover: { type: string, pattern: "^[0-9]{1,10}$", description: Seconds of numbers to keep in memory. In answers only. Left out for 0. }
    Worker:
      type: object
      description: A row of id_worker. until is in Unix seconds, and a token of 0 is none.
      required: [worker, until, token, holder]
      properties: { worker: *workerID, until: *integer, token: *int64, holder: { type: string } }
