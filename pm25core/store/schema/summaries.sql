-- Residents, from the boundary file or else from a population raster. `gridded`: a raster places them in the city.
CREATE TABLE city_people (city_id VARCHAR NOT NULL, people DOUBLE, gridded BOOLEAN NOT NULL);

-- What each step has made, and from what. The key is a slot, a day or a year.
CREATE TABLE made (step VARCHAR NOT NULL, key VARCHAR NOT NULL, fingerprint VARCHAR NOT NULL);

CREATE VIEW summarised_slots AS SELECT key AS slot, fingerprint FROM made WHERE step = 'exposure';
CREATE TABLE exposure (
    slot VARCHAR NOT NULL,
    day DATE NOT NULL,
    city_id VARCHAR,              -- NULL for the whole region
    population_mean DOUBLE,
    area_above DOUBLE,            -- shares of the land and of the people above the daily limit in force
    people_above DOUBLE,
    levels FLOAT[]                -- the share of the land in each category
);
-- What the monitors read in the hour of an overpass.
CREATE TABLE overpass_readings (slot VARCHAR NOT NULL, station_id VARCHAR NOT NULL, pm25 DOUBLE NOT NULL);

-- Files that pages draw beside the maps.
CREATE TABLE rasters (
    kind VARCHAR NOT NULL,        -- of a month: month (mean map) or aerosol; of a slot: inputs, effect or model; static
    key VARCHAR NOT NULL,         -- the month or slot; for a model, its name and the slot
    fingerprint VARCHAR NOT NULL,
    path VARCHAR NOT NULL,
    bytes BIGINT NOT NULL,
    bands VARCHAR[] NOT NULL,
    tuning VARCHAR,               -- of another model's map
    aod_share DOUBLE              -- of the region, with a retrieval
);
