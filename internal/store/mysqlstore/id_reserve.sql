CREATE PROCEDURE id_reserve(
  IN sequence_name VARCHAR(128) CHARACTER SET utf8mb4 /*!80000 COLLATE utf8mb4_0900_as_ci */ /*M! COLLATE utf8mb4_uca1400_as_ci */,
  IN how_many BIGINT, OUT first_id BIGINT, OUT last_id BIGINT)
MODIFIES SQL DATA SQL SECURITY INVOKER
COMMENT '{comment}'
BEGIN
  -- DECIMAL, so that no distance between two BIGINTs overflows.
  DECLARE seen, stride, span, low, high, bound, moved, seen_step, gap, usual_gap DECIMAL(40);
  DECLARE seen_generation, seen_min, seen_max BIGINT;
  DECLARE cycles, shares_ids, by_time, trusted, reserved BOOLEAN DEFAULT FALSE;
  DECLARE in_transaction BOOLEAN DEFAULT TRUE;
  DECLARE attempts INT DEFAULT 0;
  DECLARE callers_insert_id BIGINT UNSIGNED DEFAULT LAST_INSERT_ID();

  -- A savepoint outlives its statement only inside a transaction, a trigger or a function.
  BEGIN
    DECLARE EXIT HANDLER FOR 1305 SET in_transaction = FALSE;
    SAVEPOINT idalloc_probe;
    RELEASE SAVEPOINT idalloc_probe;
  END;
  IF in_transaction THEN
    SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'id_reserve: a rollback would repeat the range; call it with autocommit on, outside any transaction, trigger or function';
  ELSEIF how_many IS NULL OR how_many NOT BETWEEN 1 AND 10000000000 THEN
    SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'id_reserve: ask for 1 to 10000000000 numbers';
  ELSEIF @@global.log_bin AND (NOT @@session.sql_log_bin
      OR @@session.binlog_format = 'STATEMENT' AND (SELECT fence_enabled FROM id_server WHERE id = 1)) THEN
    SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'id_reserve: replicas would miss the reservation; set sql_log_bin to 1, and binlog_format to ROW or MIXED';
  END IF;

  -- Each write commits by itself and tests all that was read. So a call that is killed leaves no transaction open.
  WHILE NOT reserved DO
    SET seen = NULL, attempts = attempts + 1;
    BEGIN
      DECLARE CONTINUE HANDLER FOR NOT FOUND BEGIN END;
      SELECT max_id, increment_by, generation, min_value, max_value, `cycle`, kind <> 'segments', {shares IDs}, {trusted},
        step, COALESCE(failover_gap, IF({falls back}, 100000000000, NULL)), GREATEST(1000 * GREATEST(step, max_step), 1000000)
      INTO seen, stride, seen_generation, seen_min, seen_max, cycles, by_time, shares_ids, trusted, seen_step, gap, usual_gap
      FROM id_alloc WHERE biz_tag = sequence_name;
    END;
    IF seen IS NULL THEN
      SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'id_reserve: no such sequence; check the name with idalloc list';
    ELSEIF by_time THEN
      SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'id_reserve: a sequence by time has no ranges';
    ELSEIF NOT trusted AND {read only} THEN
      SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'id_reserve: this server is read-only; call it on the primary';
    ELSEIF NOT trusted THEN
      SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'id_reserve: this server may have lost reservations; run idalloc next NAME, which fences it';
    ELSEIF attempts > 100 THEN
      SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'id_reserve: other writers kept changing the sequence first; try again';
    END IF;

    SET span = how_many * stride;
    SET low = COALESCE(seen_min, IF(cycles, 1, -9223372036854775808));
    SET high = LEAST(COALESCE(seen_max, IF(cycles, -1, 9223372036854775807)), IF(shares_ids, 4503599627370495, 9223372036854775807));
    -- The furthest number that may be handed out. The max_id after it must be a BIGINT too.
    SET bound = IF(stride > 0, LEAST(high, 9223372036854775807 - stride), GREATEST(low, -9223372036854775808 - stride));
    SET gap = COALESCE(gap, LEAST(usual_gap, FLOOR(((bound - seen) / stride + 1) / 100)));

    IF cycles AND (bound - seen) * SIGN(stride) < 0 AND ABS(span - stride) <= high - low
        OR cycles AND (seen - IF(stride > 0, low, high)) * SIGN(stride) < 0 THEN
      -- The cycle starts over. A new generation tells processes that this is no rewind.
      UPDATE id_alloc SET high_water = NULL, max_id = IF(stride > 0, low, high), generation = 1 + FLOOR(RAND() * 9007199254740991),
        {stamp}
      WHERE {unchanged} AND max_id = seen AND {trusted};
    ELSEIF (bound - (seen + span - stride)) * SIGN(stride) < 0 THEN
      SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'id_reserve: the sequence has fewer numbers left; ask for fewer, or move its bound';
    ELSEIF NOT cycles AND gap > 0 AND how_many > GREATEST(gap, seen_step) THEN
      SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'id_reserve: the range is longer than the failover gap, which idalloc show gives; ask for fewer, or raise failover_gap first';
    ELSE
      -- Others may have moved max_id on since the read. LAST_INSERT_ID, which is unsigned, carries back how far.
      UPDATE id_alloc SET high_water = max_id + span - stride, had_fallback = shares_ids,
        {stamp},
        max_id = seen + SIGN(stride) * CAST(LAST_INSERT_ID(ABS(max_id - seen)) AS DECIMAL(40)) + span
      WHERE {unchanged} AND {trusted}
        AND (max_id - seen) * SIGN(stride) >= 0 AND (bound - (max_id + span - stride)) * SIGN(stride) >= 0;
      SET reserved = ROW_COUNT() = 1, moved = LAST_INSERT_ID();
      DO LAST_INSERT_ID(callers_insert_id);
    END IF;
  END WHILE;

  SET first_id = seen + SIGN(stride) * moved;
  SET last_id = first_id + span - stride;
END
