-- As the deliveries in force describe them.
CREATE TABLE stations (
    station_id VARCHAR PRIMARY KEY,
    name VARCHAR,
    city VARCHAR,                 -- as the file names it
    lon DOUBLE,
    lat DOUBLE,
    cell INTEGER,                 -- NULL beyond the grid, which includes a margin around the region
    x_km DOUBLE,
    y_km DOUBLE,
    city_id VARCHAR,              -- the innermost outline that holds it
    feed TINYINT,                 -- the best that has brought it PM2.5
    given_id VARCHAR NOT NULL,    -- the id in its files, which several stations may share
    listed_role VARCHAR,
    site_type VARCHAR,            -- as its files describe it, such as traffic
    site_area VARCHAR,            -- such as urban
    role VARCHAR NOT NULL DEFAULT 'official'  -- or background, or sensor; the settings outrank the list
);
-- Stations that are one site under the ids of several feeds. The site's own station is listed too.
CREATE TABLE twins (station_id VARCHAR NOT NULL, site_id VARCHAR NOT NULL);

-- The stations as the open days were last judged with them.
CREATE TABLE settled_stations (station_id VARCHAR NOT NULL, site_id VARCHAR NOT NULL, x_km DOUBLE, y_km DOUBLE, role VARCHAR);

-- The stations whose readings may reach a map as they are; of those, each site once; and each that has had PM2.5.
CREATE VIEW reference_stations AS FROM stations WHERE cell IS NOT NULL AND role <> 'sensor';
CREATE VIEW sites AS FROM reference_stations ANTI JOIN (FROM twins WHERE station_id <> site_id) USING (station_id);
CREATE VIEW monitors AS FROM sites WHERE feed IS NOT NULL;

-- The sites as they stood when each span of days was closed; and with those, as they stand for the open days.
CREATE TABLE closed_monitors AS SELECT *, NULL::DATE AS first_day, NULL::DATE AS last_day FROM sites;
CREATE VIEW site_spans AS
    FROM closed_monitors UNION ALL SELECT sites.*, first_open_day, DATE '9999-12-31' FROM sites, first_open_day;
CREATE VIEW monitor_spans AS FROM site_spans WHERE feed IS NOT NULL;

-- The cities in whose measured means each site counts, and when: its own, and any that this lies inside.
CREATE VIEW site_members AS
    WITH RECURSIVE counted(station_id, city_id, first_day, last_day, has_pm25) AS (
        SELECT station_id, city_id, first_day, last_day, feed IS NOT NULL FROM site_spans
        WHERE role = 'official' AND city_id IS NOT NULL
        UNION SELECT station_id, inside, first_day, last_day, has_pm25 FROM counted JOIN cities USING (city_id)
        WHERE inside IS NOT NULL
    ) FROM counted;
CREATE VIEW city_members AS SELECT * EXCLUDE (has_pm25) FROM site_members WHERE has_pm25;
