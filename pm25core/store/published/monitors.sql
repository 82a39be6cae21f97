-- Each monitor as it now stands, or stood when it last was one; and on each span of days.
CREATE TABLE snapshot.stations AS
    SELECT * EXCLUDE (first_day, last_day) FROM monitor_spans
    QUALIFY last_day = max(last_day) OVER (PARTITION BY station_id);
CREATE TABLE snapshot.site_spans AS
    SELECT * EXCLUDE (site_area) REPLACE (nullif(concat_ws(' ', site_area, site_type), '') AS site_type) FROM site_spans;
CREATE TABLE snapshot.site_members AS FROM site_members;

-- Every day on which a site said anything of a pollutant, and why its mean does not count if it does not.
-- Its figures are those that count: its mean, its highest hour, and its highest eight hours.
CREATE TABLE snapshot.monitor_days AS
    WITH flagged AS (
        SELECT coalesce(site_id, station_id) AS station_id, variable, day, count(*) FILTER (held_out = 'flagged') AS flagged
        FROM delivered_values LEFT JOIN twins USING (station_id) WHERE held_out IN ('flagged', 'withdrawn') GROUP BY 1, 2, 3
    ), found AS (
        SELECT station_id, variable, day, min(flag) FILTER (time IS NULL) AS flag, min(rule) FILTER (time IS NULL) AS rule,
               count(time) FILTER (flags.flag = 'suspect') AS suspect_hours,
               bool_or(flags.flag = 'faulty' AND flags.rule = 'stuck') AS is_stuck,
               bool_or(flags.flag = 'faulty' AND flags.rule <> 'code') AS is_faulty
        FROM flags GROUP BY station_id, variable, day
    ), peaks AS (
        SELECT station_id, variable, day, max(value) FILTER (figure = 'hour') AS figure_hour,
               max(value) FILTER (figure = '8_hours') AS figure_8_hours,
               bool_or(is_suspect AND figure = 'hour') AS has_suspect_peak,
               bool_or(is_suspect AND figure = '8_hours') AS has_suspect_window
        FROM site_peaks GROUP BY ALL
    )
    SELECT station_id, variable, day, if(flag = 'faulty' OR NOT is_whole, coalesce(as_read, value), value) AS mean, hours,
           coalesce(flagged, 0) AS flagged_readings,
           CASE WHEN number IS NOT NULL OR rule = 'withdrawn' THEN 'withdrawn'
                WHEN is_whole IS NULL AND figure_8_hours IS NOT NULL THEN 'too_few_hours'
                WHEN is_whole IS NULL THEN if(flagged > 0, 'flagged', 'withdrawn')
                WHEN is_whole AND flag IS DISTINCT FROM 'faulty' THEN 'valid'
                WHEN is_stuck THEN 'stuck' WHEN is_faulty OR flag = 'faulty' THEN 'faulty' ELSE 'too_few_hours' END AS status,
           CASE WHEN status = 'valid' AND flag IS NOT NULL THEN rule WHEN has_suspect_window THEN 'above_neighbours' END
               AS suspect,
           coalesce(suspect_hours, 0) AS suspect_hours,
           if(status = 'valid', value, NULL) AS figure_day, figure_hour, figure_8_hours,
           coalesce(has_suspect_peak, false) AS has_suspect_peak
    FROM site_days FULL JOIN flagged USING (station_id, variable, day) FULL JOIN peaks USING (station_id, variable, day)
    LEFT JOIN withdrawn_station_days USING (station_id, day) LEFT JOIN found USING (station_id, variable, day)
    JOIN site_spans USING (station_id)
    WHERE day BETWEEN first_day AND last_day AND list_contains(getvariable('pollutants'), variable)
      AND (variable <> 'pm25' OR feed IS NOT NULL)
    ORDER BY variable, day, station_id;
CREATE TABLE snapshot.station_days AS
    SELECT station_id, day, mean AS pm25 FROM snapshot.monitor_days WHERE variable = 'pm25' AND status = 'valid';

-- Filled by `pipeline.publish.hours`.
CREATE TABLE snapshot.hour_files (month DATE, path VARCHAR);
-- Filled by `observations.city_means`.
CREATE TABLE snapshot.city_monitors AS FROM closed_city_monitors LIMIT 0;
