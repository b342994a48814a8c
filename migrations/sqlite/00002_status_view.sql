-- The view of ../mysql. SQLite turns to floating point where a range is wider than 2^63.

-- +goose Up
CREATE VIEW id_alloc_status AS
WITH explained AS (
  SELECT *, CASE
    WHEN fallback = 'none' THEN 'it is switched off'
    WHEN cycle THEN 'the sequence cycles'
    WHEN increment_by <> 1 THEN 'increment_by is not 1'
    WHEN max_value IS NOT NULL THEN 'max_value is set'
  END AS why_none
  FROM id_alloc
), ranged AS (
  SELECT *,
    iif(increment_by > 0, coalesce(min_value, min(1, max_id)), coalesce(max_value, max(-1, max_id))) AS origin,
    iif(increment_by < 0, coalesce(min_value, -9223372036854775808), min(coalesce(max_value, 9223372036854775807),
      iif(had_fallback OR why_none IS NULL, 4503599627370495, 9223372036854775807))) AS bound
  FROM explained
), counted AS (
  SELECT *,
    iif(high_water IS max_id OR sign(bound - max_id) = -sign(increment_by), 0, CAST((bound - max_id) / increment_by + 1 AS INTEGER)) AS numbers_left,
    CAST((bound - origin) / increment_by + 1 AS INTEGER) AS numbers
  FROM ranged
)
SELECT biz_tag, max_id, step, max(step, max_step) AS largest_segment, iif(why_none IS NULL, lower(fallback), 'none') AS effective_fallback,
  why_none, numbers_left, iif(numbers_left = 0, 1.0, max(0, numbers - numbers_left) * 1.0 / numbers) AS used
FROM counted;
