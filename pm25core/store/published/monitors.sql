-- Each monitor as it now stands, or stood when it last was one; and on each span of days.
CREATE TABLE snapshot.stations AS
    SELECT * EXCLUDE (first_day, last_day) FROM monitor_spans
    QUALIFY last_day = max(last_day) OVER (PARTITION BY station_id);
CREATE TABLE snapshot.monitor_spans AS FROM monitor_spans;
CREATE TABLE snapshot.city_members AS FROM city_members;

-- Every day on which a monitor said anything, and why it does not count if it does not.
CREATE TABLE snapshot.monitor_days AS
    SELECT station_id, day, if(flag = 'faulty' OR NOT is_whole, coalesce(as_read, value), value) AS pm25, hours,
           coalesce(flagged, 0) AS flagged_readings,
           CASE WHEN number IS NOT NULL THEN 'withdrawn'
                WHEN is_whole IS NULL THEN if(flagged > 0, 'flagged', 'withdrawn')
                WHEN is_whole AND flag IS DISTINCT FROM 'faulty' THEN 'valid'
                WHEN is_stuck THEN 'stuck' WHEN is_faulty OR flag = 'faulty' THEN 'faulty' ELSE 'too_few_hours' END AS status,
           if(status = 'valid' AND flag IS NOT NULL, rule, NULL) AS suspect
    FROM (FROM site_days WHERE variable = 'pm25') FULL JOIN (
        SELECT coalesce(site_id, station_id) AS station_id, day, count(*) FILTER (held_out = 'flagged') AS flagged
        FROM delivered_readings LEFT JOIN twins USING (station_id) WHERE held_out IN ('flagged', 'withdrawn') GROUP BY 1, 2
    ) USING (station_id, day) LEFT JOIN withdrawn_station_days USING (station_id, day) LEFT JOIN (
        SELECT station_id, day, min(flag) FILTER (time IS NULL) AS flag, min(rule) FILTER (time IS NULL) AS rule,
               bool_or(flags.flag = 'faulty' AND flags.rule = 'stuck') AS is_stuck,
               bool_or(flags.flag = 'faulty' AND flags.rule <> 'code') AS is_faulty
        FROM flags WHERE variable = 'pm25' GROUP BY station_id, day
    ) USING (station_id, day)
    JOIN monitor_spans USING (station_id) WHERE day BETWEEN first_day AND last_day ORDER BY day, station_id;
CREATE TABLE snapshot.station_days AS SELECT station_id, day, pm25 FROM snapshot.monitor_days WHERE status = 'valid';

-- Filled by `observations.city_means`.
CREATE TABLE snapshot.city_monitors AS FROM closed_city_monitors LIMIT 0;
