-- What `idalloc list` shows, for those who have only SQL.

-- +goose NO TRANSACTION
-- +goose Up
CREATE OR REPLACE SQL SECURITY INVOKER VIEW id_alloc_status AS
SELECT biz_tag, max_id, step, largest_segment, effective_fallback, why_none, CAST(remaining AS SIGNED) AS numbers_left,
  IF(remaining = 0, 1e0, GREATEST(0, numbers - remaining) * 1e0 / numbers) AS used
FROM (
  SELECT ranged.*,
    IF(high_water <=> max_id OR SIGN(last - max_id) = -SIGN(increment_by), 0,
      LEAST((last - max_id - MOD(last - max_id, increment_by)) / increment_by + 1, 9223372036854775807)) AS remaining,
    LEAST((last - first - MOD(last - first, increment_by)) / increment_by + 1, 9223372036854775807) AS numbers
  FROM (
    SELECT biz_tag, max_id, step, increment_by, high_water, why_none,
      GREATEST(step, max_step) AS largest_segment,
      IF(why_none IS NULL, fallback, 'none') AS effective_fallback,
      CAST(IF(increment_by > 0, COALESCE(min_value, LEAST(1, max_id)), COALESCE(max_value, GREATEST(-1, max_id))) AS DECIMAL(20)) AS first,
      CAST(IF(increment_by < 0, COALESCE(min_value, -9223372036854775808), LEAST(COALESCE(max_value, 9223372036854775807),
        IF(had_fallback OR why_none IS NULL, 4503599627370495, 9223372036854775807))) AS DECIMAL(20)) AS last
    FROM (
      SELECT id_alloc.*, CASE
        WHEN fallback = 'none' THEN 'it is switched off'
        WHEN `cycle` THEN 'the sequence cycles'
        WHEN increment_by <> 1 THEN 'increment_by is not 1'
        WHEN max_value IS NOT NULL THEN 'max_value is set'
      END AS why_none
      FROM id_alloc
    ) AS explained
  ) AS ranged
) AS counted;
