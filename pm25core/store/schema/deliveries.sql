-- What each delivery said. Rows are only ever added; `held_out` alone changes. It is NULL for a row in force, or:
--   superseded   a better feed or a later delivery speaks of the same time
--   replaced     a later version of its file covers it
--   flagged      it has the last word, and that is "invalid"
--   withdrawn    its delivery is
--   misread      its file was read again with other options
--   waiting      it has not been weighed against the others yet, as on a closed day

-- Every pollutant, and a monitor table's other columns. `time` starts the hour, in UTC; it is NULL for a daily mean.
-- Naming a column's compression spares DuckDB the trial of all of them on every block.
CREATE TABLE delivered_values (
    station_id VARCHAR NOT NULL, variable VARCHAR NOT NULL,
    day DATE NOT NULL USING COMPRESSION rle, time TIMESTAMP USING COMPRESSION rle,
    value DOUBLE USING COMPRESSION alp,  -- only a flagged row may lack one
    flagged BOOLEAN NOT NULL DEFAULT false USING COMPRESSION rle,
    -- 0 the office's own, 1 and 2 validated, 3 real-time, 4 an aggregator's copy
    feed TINYINT NOT NULL DEFAULT 0 USING COMPRESSION rle,
    file_id INTEGER NOT NULL USING COMPRESSION rle, held_out VARCHAR
);
CREATE VIEW delivered_readings AS
    SELECT station_id, day, time, value AS pm25, flagged, feed, file_id, held_out FROM delivered_values
    WHERE variable = 'pm25';
CREATE VIEW delivered_covariates AS
    SELECT station_id, day, time, variable, value, flagged, feed, file_id, held_out FROM delivered_values
    WHERE variable <> 'pm25';
-- Weather at stations, or at the places of a service. Without a position, the one in `stations` is used.
CREATE TABLE delivered_weather (
    source VARCHAR NOT NULL, station_id VARCHAR NOT NULL, lon DOUBLE, lat DOUBLE, day DATE NOT NULL, time TIMESTAMP,
    variable VARCHAR NOT NULL, value FLOAT NOT NULL, standing INTEGER NOT NULL,
    file_id INTEGER NOT NULL, held_out VARCHAR
);
-- Sun photometers on the grid. `aod` and `ssa` (single-scattering albedo) are at 550 nm.
CREATE TABLE delivered_photometry (
    site VARCHAR NOT NULL, lon DOUBLE NOT NULL, lat DOUBLE NOT NULL, day DATE NOT NULL, time TIMESTAMP NOT NULL,
    aod DOUBLE, ssa DOUBLE, elevation DOUBLE,
    level DOUBLE NOT NULL,        -- around an overpass, only a site's highest is used
    file_id INTEGER NOT NULL, held_out VARCHAR
);
-- The inputs of SARA, cut to the region.
CREATE TABLE delivered_scene_inputs (
    role VARCHAR NOT NULL,        -- radiance, geometry or surface
    source VARCHAR NOT NULL,
    day DATE NOT NULL,            -- UTC
    time TIMESTAMP,
    grid VARCHAR,                 -- of a surface tile
    fields BLOB NOT NULL,         -- NumPy's .npz
    digest VARCHAR NOT NULL,
    file_id INTEGER NOT NULL, held_out VARCHAR
);
-- Satellites' hot pixels, as far around the grid as smoke reaches. `is_fixed` is NULL where the file has no `type`.
CREATE TABLE delivered_fires (
    satellite VARCHAR NOT NULL, lon DOUBLE NOT NULL, lat DOUBLE NOT NULL, day DATE NOT NULL, time TIMESTAMP NOT NULL,
    frp FLOAT, is_fixed BOOLEAN, file_id INTEGER NOT NULL, held_out VARCHAR
);
-- The days on which a file would hold any fire that its satellite saw: in its `country`, unless that is empty, and in
-- the region if `is_watched`. `time` is always NULL.
CREATE TABLE delivered_fire_days (
    satellite VARCHAR NOT NULL, country VARCHAR NOT NULL, day DATE NOT NULL, time TIMESTAMP, is_watched BOOLEAN NOT NULL,
    file_id INTEGER NOT NULL, held_out VARCHAR
);
CREATE VIEW fire_detections AS SELECT * EXCLUDE (held_out) FROM delivered_fires WHERE held_out IS NULL;
CREATE VIEW fire_days AS SELECT DISTINCT satellite, day FROM delivered_fire_days WHERE held_out IS NULL AND is_watched;
CREATE VIEW weather_readings AS SELECT * EXCLUDE (held_out) FROM delivered_weather WHERE held_out IS NULL;
CREATE VIEW photometry AS SELECT * EXCLUDE (held_out) FROM delivered_photometry WHERE held_out IS NULL;
CREATE VIEW scene_inputs AS SELECT * EXCLUDE (held_out) FROM delivered_scene_inputs WHERE held_out IS NULL;

-- What each delivery said of its stations. `file_id` is NULL where the file is not known.
CREATE TABLE delivered_stations (
    station_id VARCHAR NOT NULL, name VARCHAR, city VARCHAR, lon DOUBLE, lat DOUBLE, listed_role VARCHAR,
    site_type VARCHAR, site_area VARCHAR, file_id INTEGER
);

-- What a new version of a file issues again, for each station or other series that it holds.
CREATE TABLE version_spans (
    file_id INTEGER NOT NULL, kind VARCHAR NOT NULL, series VARCHAR NOT NULL,
    first_day DATE NOT NULL, last_day DATE NOT NULL, first_time TIMESTAMP, last_time TIMESTAMP
);

-- Days whose values in force must be worked out again. On a `contested` one, rows must be weighed against others.
CREATE TABLE unsettled_days (kind VARCHAR NOT NULL, day DATE NOT NULL, contested BOOLEAN NOT NULL);

CREATE TABLE withdrawals (
    number INTEGER NOT NULL,      -- from 1
    kind VARCHAR NOT NULL,        -- file or station; stuck or faulty for a spell that the quality step found
    subject VARCHAR NOT NULL,     -- the file's name, or the station's id
    file_ids INTEGER[] NOT NULL,
    first_day DATE,               -- of a station's, NULL is no limit
    last_day DATE,
    reason VARCHAR NOT NULL,
    reason_code VARCHAR,          -- where the product gave the reason
    made_at TIMESTAMP NOT NULL,
    undone_at TIMESTAMP,
    lapsed BOOLEAN NOT NULL DEFAULT false,  -- undone by the product, because its cause has gone
    variable VARCHAR,             -- of a spell, or the one pollutant of a station; NULL is every variable
    last_file_id INTEGER          -- of a station's: the latest file when it was made
);

-- The days through the latest of these no longer change.
CREATE TABLE closings (through DATE NOT NULL, closed_at TIMESTAMP NOT NULL);
CREATE TABLE closed_city_monitors (
    city_id VARCHAR NOT NULL, day DATE NOT NULL, monitor_mean DOUBLE NOT NULL, monitors BIGINT NOT NULL,
    suspect_monitors BIGINT NOT NULL
);
CREATE VIEW first_open_day AS SELECT coalesce(max(through) + 1, DATE '0001-01-01') AS first_open_day FROM closings;

-- Days of real air, such as dust, that figures leave out on request. With both lists empty, it is of the whole region.
CREATE TABLE exclusions (
    number INTEGER NOT NULL,      -- from 1
    first_day DATE NOT NULL, last_day DATE NOT NULL, city_ids VARCHAR[] NOT NULL, station_ids VARCHAR[] NOT NULL,
    reason VARCHAR NOT NULL, made_at TIMESTAMP NOT NULL, undone_at TIMESTAMP
);
