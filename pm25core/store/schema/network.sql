-- The map's expected error (µg/m³) before and after losing each `existing` monitor alone, or adding each `proposed`
-- site to those ranked before it. `weighting` is people or area.
CREATE TABLE network (
    key VARCHAR NOT NULL, weighting VARCHAR NOT NULL, kind VARCHAR NOT NULL, rank INTEGER NOT NULL,
    station_id VARCHAR,
    name VARCHAR, lon DOUBLE, lat DOUBLE, city_id VARCHAR,  -- of a proposed site
    error_before DOUBLE NOT NULL, error_after DOUBLE NOT NULL
);
-- How many `candidates` the office gave, if any; or the stored reason why its list could not be used.
-- `file` is that list's digest.
CREATE TABLE network_basis (key VARCHAR NOT NULL, candidates INTEGER, problem VARCHAR, file VARCHAR);
