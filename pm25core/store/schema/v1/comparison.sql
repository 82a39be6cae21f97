-- At most one row: the latest comparison of models.
CREATE TABLE comparison (
    fingerprint VARCHAR NOT NULL,
    first_day DATE NOT NULL,
    last_day DATE NOT NULL,
    covariates JSON NOT NULL,
    left_out JSON NOT NULL,       -- the reason, by covariate
    results JSON NOT NULL,        -- as `pm25 compare --json` prints them
    details JSON NOT NULL         -- search curves and coefficients, by model and name
);

-- In these two tables, `time` is the local clock time of the slot.
CREATE TABLE comparison_predictions (
    model VARCHAR NOT NULL,
    cv VARCHAR NOT NULL,
    station_id VARCHAR NOT NULL,
    time TIMESTAMP NOT NULL,
    season VARCHAR NOT NULL,
    fold INTEGER NOT NULL,
    measured DOUBLE NOT NULL,
    estimate DOUBLE NOT NULL,
    lower DOUBLE,
    upper DOUBLE
);
CREATE TABLE comparison_inputs (
    station_id VARCHAR NOT NULL, time TIMESTAMP NOT NULL, variable VARCHAR NOT NULL, value DOUBLE NOT NULL
);
