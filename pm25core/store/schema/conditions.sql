-- What explains each city's PM2.5. A day's rows are made again when its fingerprint changes, unless it is closed.
CREATE VIEW condition_days AS SELECT key::DATE AS day, fingerprint FROM made WHERE step = 'conditions';
-- The mean of a city's official monitors in the hour that starts `hour` hours into the day by the local clock.
-- That is 24 where days are in standard time and the clocks are ahead of it.
CREATE TABLE city_hours (
    city_id VARCHAR NOT NULL, day DATE NOT NULL, hour TINYINT NOT NULL, pm25 FLOAT NOT NULL, wind_u FLOAT, wind_v FLOAT
);
-- Daily means, from the official monitors' own tables, or else from the grids at the city's middle.
CREATE TABLE city_weather (
    city_id VARCHAR NOT NULL, day DATE NOT NULL,
    temp FLOAT, rh FLOAT, wind FLOAT, wind_u FLOAT, wind_v FLOAT, pressure FLOAT, precip FLOAT, pblh FLOAT
);
-- Daily means of a companion and of PM2.5, over the official monitors that have a valid day of both.
CREATE TABLE city_companions (
    city_id VARCHAR NOT NULL, day DATE NOT NULL, variable VARCHAR NOT NULL, value FLOAT NOT NULL, pm25 FLOAT NOT NULL
);
-- The mean AOD over the share of a city that was `seen`; of the whole region where `city_id` is empty.
CREATE TABLE city_aod (city_id VARCHAR NOT NULL, day DATE NOT NULL, aod FLOAT NOT NULL, seen FLOAT NOT NULL);

-- The shares of the land and of the people whose mean over a calendar year's maps is above each `level`.
CREATE TABLE annual_exposure (
    year INTEGER NOT NULL, fingerprint VARCHAR NOT NULL,
    city_id VARCHAR,              -- NULL for the whole region
    level DOUBLE NOT NULL, area_above DOUBLE, people_above DOUBLE
);
