CREATE TABLE stations (
    station_id VARCHAR PRIMARY KEY,
    name VARCHAR,
    city VARCHAR,                 -- as the file names it
    lon DOUBLE,
    lat DOUBLE,
    cell INTEGER,                 -- NULL beyond the grid, which includes a margin around the region
    x_km DOUBLE,
    y_km DOUBLE,
    city_id VARCHAR               -- the outline that holds it
);

-- `time` starts the hour, in UTC; it is NULL for a daily mean. `day` is local.
CREATE TABLE readings (
    station_id VARCHAR NOT NULL, day DATE NOT NULL, time TIMESTAMP, pm25 DOUBLE NOT NULL, file_id INTEGER NOT NULL
);
CREATE TABLE reading_covariates (
    station_id VARCHAR NOT NULL, day DATE NOT NULL, time TIMESTAMP,
    variable VARCHAR NOT NULL, value DOUBLE NOT NULL, file_id INTEGER NOT NULL
);
-- `hours` is NULL where the daily mean was given as such.
CREATE TABLE station_days (station_id VARCHAR NOT NULL, day DATE NOT NULL, pm25 DOUBLE NOT NULL, hours INTEGER);
