CREATE TABLE snapshot.withdrawals AS SELECT * EXCLUDE (last_file_id) FROM withdrawals ORDER BY number;
CREATE TABLE snapshot.closings AS FROM closings ORDER BY through;

-- `held_out` counts a delivery's readings of PM2.5 that are not in force, and `waiting` its readings and grids.
CREATE TABLE snapshot.deliveries AS
    SELECT file_id, name, taken_at, first_day, last_day, coalesce((contents ->> 'readings')::BIGINT, 0) AS readings,
           coalesce(held_out, 0) AS held_out, coalesce(waiting, 0) + coalesce(waiting_grids, 0) AS waiting, void
    FROM files JOIN deliveries USING (file_id) LEFT JOIN (
        SELECT file_id, count(pm25) AS held_out, count(*) FILTER (held_out = 'waiting') AS waiting
        FROM delivered_readings WHERE held_out IS NOT NULL GROUP BY file_id
    ) USING (file_id) LEFT JOIN (
        SELECT file_id, count(*) AS waiting_grids FROM stored_layers WHERE held_out = 'waiting' GROUP BY file_id
    ) USING (file_id) ORDER BY file_id;

-- By station, cause and month.
CREATE TABLE snapshot.held_out_readings AS
    SELECT station_id, why, min(day) AS first_day, max(day) AS last_day, count(*) AS readings, max(pm25) AS highest_reading
    FROM (
        SELECT station_id, day, pm25, held_out AS why FROM delivered_readings
        WHERE held_out IS NOT NULL AND pm25 IS NOT NULL
        UNION ALL
        SELECT station_id, day, value, why FROM judged_values WHERE variable = 'pm25' AND why IS NOT NULL
            AND day IN (SELECT day FROM withdrawn_station_days UNION SELECT day FROM flags WHERE flag = 'faulty')
    ) GROUP BY station_id, why, date_trunc('month', day) ORDER BY last_day DESC, station_id, why;
CREATE TABLE snapshot.flags AS FROM flags ORDER BY day, station_id, time;
