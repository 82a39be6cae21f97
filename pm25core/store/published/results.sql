CREATE TABLE snapshot.maps AS FROM maps ORDER BY slot;
CREATE TABLE snapshot.city_estimates AS FROM city_estimates ORDER BY slot;
CREATE TABLE snapshot.reading_verdicts AS FROM reading_verdicts ORDER BY slot, station_id;
-- Under the leading scheme alone, which is the first by name.
CREATE TABLE snapshot.held_out AS FROM recent_held_out WHERE slot IN (
    SELECT slot FROM scored_slots WHERE cv = (SELECT min(cv) FROM scored_slots SEMI JOIN recent_held_out USING (slot))
) ORDER BY slot, station_id;
CREATE TABLE snapshot.held_out_by_site AS
    FROM held_out_by_site SEMI JOIN (FROM recent_sample WHERE by_site) USING (slot, station_id)
    ORDER BY slot, station_id;
CREATE TABLE snapshot.tunings AS FROM tunings WHERE fold IS NULL;

-- Filled by `analysis.accuracy`.
CREATE TABLE snapshot.error_by_distance (from_km INTEGER, to_km INTEGER, n BIGINT, rmse DOUBLE, baseline_rmse DOUBLE);
CREATE TABLE snapshot.interval_coverage (subset VARCHAR, n BIGINT, coverage DOUBLE, mean_width DOUBLE);
CREATE TABLE snapshot.monthly_scores (
    month DATE, n BIGINT, rmse DOUBLE, baseline_rmse DOUBLE, r2 DOUBLE, bias DOUBLE, coverage DOUBLE, cv VARCHAR,
    rmse_margin DOUBLE
);
CREATE TABLE snapshot.suspect_monitors (
    station_id VARCHAR, reason VARCHAR, days BIGINT, measured_mean DOUBLE, estimate_mean DOUBLE, outside_share DOUBLE,
    first_day DATE, last_day DATE
);
