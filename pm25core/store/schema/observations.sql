-- From the values in force to the means that count. A site goes by the id of its own station.

-- One row: how the open days are formed, which follows the standard.
CREATE TABLE day_rule AS SELECT 18 AS hours_per_day, false AS standard_time, '' AS peak_rules;

-- What has the last word on each site, variable and time: a value, or NULL for a reading that was flagged invalid.
CREATE VIEW site_statements AS
    WITH said AS NOT MATERIALIZED (
        SELECT station_id, variable, day, time, feed, CASE WHEN held_out IS NULL THEN value END AS value
        FROM delivered_values WHERE coalesce(held_out, 'flagged') = 'flagged'
    )
    SELECT station_id, variable, day, time, value FROM said ANTI JOIN twins USING (station_id)
    UNION ALL
    SELECT site, variable, day, time, round(avg(value), 8) FROM (
        -- A closed day keeps its ids, though a better feed may since have given the site another.
        SELECT said.*, CASE WHEN list_contains(closed_ids, station_id) THEN station_id
                            ELSE coalesce(closed_ids[1], twins.site_id) END AS site
        FROM said JOIN twins USING (station_id) LEFT JOIN (
            SELECT site_id, first_day, last_day, list(station_id ORDER BY feed IS NULL, station_id) AS closed_ids
            FROM closed_monitors JOIN twins USING (station_id) GROUP BY ALL
        ) closed ON closed.site_id = twins.site_id AND day BETWEEN first_day AND last_day
        QUALIFY feed = min(feed) OVER (PARTITION BY site, variable, day, time)
    ) GROUP BY ALL;

-- The days that a withdrawal of a station takes out of force, under each of its site's ids.
CREATE TABLE withdrawn_station_days (station_id VARCHAR NOT NULL, day DATE NOT NULL, number INTEGER NOT NULL);

-- What the quality step found. A reading without a row is valid, and a faulty day takes its hours with it.
CREATE TABLE flags (
    station_id VARCHAR NOT NULL, variable VARCHAR NOT NULL, day DATE NOT NULL,
    time TIMESTAMP,               -- NULL for the day's mean
    flag VARCHAR NOT NULL,        -- suspect, faulty, or restored by a person
    rule VARCHAR NOT NULL,
    value DOUBLE NOT NULL,
    around DOUBLE                 -- the level that it was held against
);

-- Each site's day, whether it counts or not. A daily mean that was given as such outranks the mean of the hours.
CREATE TABLE site_days (
    station_id VARCHAR NOT NULL, variable VARCHAR NOT NULL, day DATE NOT NULL,
    value DOUBLE,                 -- the mean, without any faulty hours; NULL if all are
    hours INTEGER,                -- in that mean; NULL where it was given as such
    is_whole BOOLEAN NOT NULL,    -- it has the hours that the standard asks for
    as_read DOUBLE,               -- the mean with the faulty hours
    faulty_hours INTEGER NOT NULL DEFAULT 0,
    without_suspects DOUBLE,      -- the mean without the suspect hours too
    flat BOOLEAN DEFAULT false,   -- its hours are all alike
    sustained DOUBLE,             -- the level that six of its hours reached
    last_time TIMESTAMP           -- of its hours that count
);

-- A day's highest `hour`, or highest mean of `8_hours`, of the readings that count, where the standard reads it.
CREATE TABLE site_peaks (
    station_id VARCHAR NOT NULL, variable VARCHAR NOT NULL, day DATE NOT NULL, figure VARCHAR NOT NULL,
    value DOUBLE NOT NULL,
    is_suspect BOOLEAN NOT NULL   -- it holds a suspect hour
);

-- What is neither withdrawn nor faulty, with any other `flag`; and of the days, those that are whole.
CREATE VIEW counted_days AS
    SELECT site_days.*, flag FROM site_days ANTI JOIN withdrawn_station_days USING (station_id, day)
    LEFT JOIN (SELECT station_id, variable, day, flag FROM flags WHERE time IS NULL) USING (station_id, variable, day)
    WHERE value IS NOT NULL AND flag IS DISTINCT FROM 'faulty';
CREATE VIEW valid_days AS FROM counted_days WHERE is_whole;
CREATE VIEW flagged_statements AS
    SELECT station_id, variable, day, time, site_statements.value,
           if(of_day.flag = 'faulty' OR time IS NULL, of_day.flag, of_hour.flag) AS flag,
           if(of_day.flag = 'faulty' OR time IS NULL, of_day.rule, of_hour.rule) AS rule
    FROM site_statements ANTI JOIN withdrawn_station_days USING (station_id, day)
    LEFT JOIN (SELECT * EXCLUDE (time) FROM flags WHERE time IS NULL) of_day USING (station_id, variable, day)
    LEFT JOIN flags of_hour USING (station_id, variable, day, time)
    WHERE site_statements.value IS NOT NULL;
CREATE VIEW counted_readings AS FROM flagged_statements WHERE flag IS DISTINCT FROM 'faulty';

-- The rows in force under their stations' own ids, with `why` for those that do not count.
CREATE VIEW judged_values AS
    WITH faults AS NOT MATERIALIZED (
        SELECT coalesce(twins.station_id, flags.station_id) AS station_id, variable, day, time, rule
        FROM flags LEFT JOIN twins ON site_id = flags.station_id WHERE flag = 'faulty'
    )
    SELECT station_id, variable, day, time, value, feed, file_id,
           if(number IS NULL, coalesce(of_hour.rule, of_day.rule), 'withdrawn') AS why
    FROM delivered_values LEFT JOIN withdrawn_station_days USING (station_id, day)
    LEFT JOIN (SELECT * EXCLUDE (time) FROM faults WHERE time IS NULL) of_day USING (station_id, variable, day)
    LEFT JOIN faults of_hour USING (station_id, variable, day, time)
    WHERE held_out IS NULL;

-- What else informs a daily map, by the names of `columns.EVIDENCE`. None of it is in a measured mean or a score.
CREATE VIEW day_evidence AS
    SELECT station_id, day, kind AS variable, level AS value FROM (
        SELECT station_id, day,
               CASE WHEN variable = 'pm10' THEN 'pm10' WHEN role = 'sensor' THEN 'sensor_pm25'
                    ELSE 'sustained_pm25' END AS kind,
               CASE kind WHEN 'pm10' THEN round(value, 6) WHEN 'sensor_pm25' THEN value ELSE sustained END AS level
        FROM valid_days JOIN stations USING (station_id)
        WHERE cell IS NOT NULL AND (variable = 'pm25' OR (variable = 'pm10' AND role <> 'sensor'))
          -- A map draws an indirect reading nowhere in particular, so a suspect one has no place of its own.
          AND (kind = 'sustained_pm25' OR flag IS DISTINCT FROM 'suspect')
    ) WHERE level IS NOT NULL;

-- The same of PM2.5 alone, and of the rest, as docs/storage.md lists them.
CREATE VIEW readings AS
    SELECT station_id, day, time, value AS pm25, feed, file_id FROM judged_values WHERE variable = 'pm25' AND why IS NULL;
CREATE VIEW reading_covariates AS
    SELECT station_id, day, time, variable, value, file_id FROM judged_values WHERE variable <> 'pm25' AND why IS NULL;
CREATE VIEW site_readings AS SELECT station_id, day, time, value AS pm25 FROM counted_readings WHERE variable = 'pm25';
CREATE VIEW measured_days AS
    SELECT station_id, day, coalesce(value, as_read) AS pm25, hours, flat, sustained FROM site_days WHERE variable = 'pm25';
CREATE VIEW station_days AS SELECT station_id, day, value AS pm25, hours FROM counted_days WHERE variable = 'pm25';
CREATE VIEW valid_station_days AS
    SELECT station_id, day, value AS pm25 FROM valid_days SEMI JOIN reference_stations USING (station_id)
    WHERE variable = 'pm25';
CREATE VIEW withdrawn_days AS
    FROM withdrawn_station_days UNION ALL
    SELECT station_id, day, arg_min(number, (undone_at IS NOT NULL, number)) FROM flags JOIN withdrawals USING (variable)
    WHERE variable = 'pm25' AND flag = 'faulty' AND subject = station_id AND day BETWEEN first_day AND last_day
      AND NOT lapsed GROUP BY ALL;
