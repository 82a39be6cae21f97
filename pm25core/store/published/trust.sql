-- What the held-out estimates say of the maps and of the monitors. The baseline uses no satellite.
CREATE TABLE snapshot.error_by_distance AS
WITH bands(from_km, to_km) AS (VALUES (0, 5), (5, 10), (10, 25), (25, 50), (50, 100), (100, 200), (200, NULL))
SELECT from_km, to_km, count(*) AS n, sqrt(avg((estimate - measured) ^ 2)) AS rmse,
       sqrt(avg((baseline - measured) ^ 2)) AS baseline_rmse
FROM recent_held_out JOIN bands ON nearest_km >= from_km AND nearest_km < coalesce(to_km::DOUBLE, 'inf')
GROUP BY ALL ORDER BY from_km;

CREATE TABLE snapshot.interval_coverage AS
WITH bounded AS (SELECT *, percent_rank() OVER (ORDER BY estimate) AS place FROM recent_held_out WHERE lower IS NOT NULL)
SELECT subset, count(*) AS n, avg((measured BETWEEN lower AND upper)::INTEGER) AS coverage,
       avg(upper - lower) AS mean_width
FROM bounded, unnest([
    'all', if(place > 0.9, 'highest_tenth', NULL), if(source = 1, 'with_aod', 'without_aod')
]) AS subsets(subset)
WHERE subset IS NOT NULL GROUP BY ALL ORDER BY subset;

CREATE TABLE snapshot.monthly_scores AS
SELECT date_trunc('month', day)::DATE AS month, count(*) AS n, sqrt(avg((estimate - measured) ^ 2)) AS rmse,
       sqrt(avg((baseline - measured) ^ 2)) AS baseline_rmse,
       1 - avg((estimate - measured) ^ 2) / nullif(var_pop(measured), 0) AS r2, avg(estimate - measured) AS bias,
       avg((measured BETWEEN lower AND upper)::INTEGER) AS coverage
FROM held_out GROUP BY ALL ORDER BY month;

-- In the last 30 days. A sound monitor falls outside its 90% interval one time in ten; these do half the time.
CREATE TABLE snapshot.suspect_monitors AS
WITH latest AS (
    SELECT *, count(*) OVER five = 5 AND min(measured) OVER five = max(measured) OVER five
              AND max(estimate) OVER five - min(estimate) OVER five > 3 AS stuck
    FROM recent_held_out WHERE day > (SELECT max(day) - 30 FROM recent_held_out)
    WINDOW five AS (PARTITION BY station_id ORDER BY slot ROWS 4 PRECEDING)
), judged AS (
    SELECT station_id, count(DISTINCT day) AS days, avg(measured) AS measured_mean, avg(estimate) AS estimate_mean,
           avg((measured NOT BETWEEN lower AND upper)::INTEGER) AS outside_share,
           CASE WHEN bool_or(stuck) THEN 'stuck'
                WHEN days < 8 THEN NULL
                WHEN avg((measured > upper)::INTEGER) >= 0.5 THEN 'high'
                WHEN avg((measured < lower)::INTEGER) >= 0.5 THEN 'low'
                WHEN outside_share >= 0.5 THEN 'erratic' END AS reason
    FROM latest GROUP BY station_id
)
SELECT station_id, reason, days, measured_mean, estimate_mean, outside_share FROM judged
WHERE reason IS NOT NULL ORDER BY outside_share DESC, station_id;
