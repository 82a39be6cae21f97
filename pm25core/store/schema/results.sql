CREATE TABLE tunings (
    fingerprint VARCHAR PRIMARY KEY,
    model VARCHAR NOT NULL,
    covariates JSON NOT NULL,
    first_day DATE NOT NULL,
    last_day DATE NOT NULL,
    fold INTEGER,                 -- the withheld fold; NULL for the tuning that maps use
    parameters JSON,              -- NULL where the model could not be fitted
    fallbacks JSON NOT NULL,
    tables JSON NOT NULL          -- search curves, coefficients and the like, by name
);

CREATE TABLE maps (
    slot VARCHAR PRIMARY KEY,
    day DATE NOT NULL,
    time TIMESTAMP,               -- the overpass, in UTC
    path VARCHAR NOT NULL,
    bytes BIGINT NOT NULL,
    fingerprint VARCHAR NOT NULL, -- of its inputs and method, when it was made
    inputs VARCHAR,               -- of its inputs alone; NULL until an upgrade has checked them
    method INTEGER NOT NULL DEFAULT 1,
    tuning VARCHAR NOT NULL,
    model VARCHAR NOT NULL,
    covariates JSON NOT NULL,
    monitors INTEGER NOT NULL,
    mean DOUBLE NOT NULL,
    maximum DOUBLE NOT NULL,
    passing_sd DOUBLE,
    lasting_sd DOUBLE,
    population_passing_sd DOUBLE,
    population_lasting_sd DOUBLE,
    satellite_share DOUBLE NOT NULL,
    monitors_only_share DOUBLE NOT NULL,
    fallbacks JSON NOT NULL,      -- counts by reason code
    made_at TIMESTAMP NOT NULL,
    version VARCHAR NOT NULL
);

CREATE TABLE city_estimates (
    slot VARCHAR NOT NULL,
    day DATE NOT NULL,
    city_id VARCHAR NOT NULL,
    estimate_mean DOUBLE NOT NULL,
    satellite_share DOUBLE NOT NULL,
    passing_sd DOUBLE,            -- the error that averages out over days
    lasting_sd DOUBLE,            -- the error that does not
    population_passing_sd DOUBLE, -- the same, of the population-weighted mean
    population_lasting_sd DOUBLE,
    beyond_reach_share DOUBLE     -- of its land; NULL for a map without that band
);

-- The readings that stood out from a map's smooth fields, and what became of each.
CREATE TABLE reading_verdicts (
    slot VARCHAR NOT NULL,
    day DATE NOT NULL,
    station_id VARCHAR NOT NULL,
    measured DOUBLE NOT NULL,
    expected DOUBLE NOT NULL,     -- what the smooth fields alone give there
    verdict VARCHAR NOT NULL,     -- kept, set_aside or undecided
    evidence VARCHAR NOT NULL
);

CREATE TABLE scored_slots (
    slot VARCHAR PRIMARY KEY,
    map_fingerprint VARCHAR NOT NULL,     -- of the map that the scores describe
    fingerprint VARCHAR NOT NULL,         -- a digest of that map with each fold that was withheld
    tunings JSON NOT NULL,
    cv VARCHAR NOT NULL,                  -- the scheme of `held_out`
    recent BOOLEAN NOT NULL DEFAULT true  -- in the months that the headline score covers
);
-- What the pipeline maps at a station's cell when that station's fold is withheld from every step.
CREATE TABLE held_out (
    slot VARCHAR NOT NULL,
    day DATE NOT NULL,
    station_id VARCHAR NOT NULL,
    measured DOUBLE NOT NULL,
    estimate DOUBLE NOT NULL,
    lower DOUBLE,
    upper DOUBLE,
    baseline DOUBLE NOT NULL,
    source INTEGER NOT NULL,
    nearest_km DOUBLE,
    without_aod DOUBLE,           -- the estimate of the same model, tuned and fitted without AOD
    baseline_lower DOUBLE,
    baseline_upper DOUBLE
);
-- The same, with single sites withheld: the error near monitors.
CREATE TABLE held_out_by_site AS FROM held_out;
-- The rows of those two that the published score rests on.
CREATE TABLE score_sample (
    slot VARCHAR NOT NULL,
    station_id VARCHAR NOT NULL,
    by_site BOOLEAN NOT NULL,
    fold INTEGER NOT NULL,
    share DOUBLE NOT NULL         -- of each fold's days
);
CREATE VIEW recent_sample AS FROM score_sample SEMI JOIN (FROM scored_slots WHERE recent) USING (slot);
CREATE VIEW recent_held_out AS FROM held_out SEMI JOIN (FROM recent_sample WHERE NOT by_site) USING (slot, station_id);
