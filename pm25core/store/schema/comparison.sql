-- At most one row: the latest comparison of models.
CREATE TABLE comparison (
    fingerprint VARCHAR NOT NULL, -- of the rows and settings, without the methods
    first_day DATE NOT NULL,
    last_day DATE NOT NULL,
    covariates JSON NOT NULL,
    left_out JSON NOT NULL,       -- a reason code, by covariate
    results JSON NOT NULL,        -- as `pm25 compare --json` prints them, with `error_code`
    details JSON NOT NULL         -- search curves and coefficients, by model and name
);

-- In these two tables, `time_local` is the slot's clock time. `time` repeats it, under the name that was released.
CREATE TABLE comparison_predictions (
    model VARCHAR NOT NULL,
    cv VARCHAR NOT NULL,
    station_id VARCHAR NOT NULL,
    time_local TIMESTAMP NOT NULL,
    time AS (time_local),
    season VARCHAR NOT NULL,
    fold INTEGER NOT NULL,
    measured DOUBLE NOT NULL,
    estimate DOUBLE NOT NULL,
    lower DOUBLE,
    upper DOUBLE
);
CREATE TABLE comparison_inputs (
    station_id VARCHAR NOT NULL, time_local TIMESTAMP NOT NULL, time AS (time_local),
    variable VARCHAR NOT NULL, value DOUBLE NOT NULL
);
-- The papers' tables, and the compared models' surfaces. Each has columns of its own, and only pages read them.
CREATE TABLE study_tables (name VARCHAR NOT NULL, parquet BLOB NOT NULL);
-- The models that an unfinished comparison has scored.
CREATE TABLE comparison_parts (
    key VARCHAR NOT NULL,         -- of the rows, settings, methods and folds
    model VARCHAR NOT NULL,
    parquet BLOB NOT NULL,
    fallbacks JSON NOT NULL
);
