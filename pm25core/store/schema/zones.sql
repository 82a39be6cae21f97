-- Further sets of outlines, such as counties. A zone's id is in `city_id`, as it is in the exports.
CREATE TABLE zone_sets (zone_set INTEGER NOT NULL, name VARCHAR NOT NULL, digest VARCHAR NOT NULL);
CREATE TABLE zones AS SELECT 0 AS zone_set, *, 0::DOUBLE AS mapped_share FROM cities;
CREATE TABLE zone_people AS SELECT 0 AS zone_set, * FROM city_people;

-- The share of each grid cell that lies in both a zone and a city, by their positions.
CREATE TABLE zone_cells (
    zone_set INTEGER NOT NULL, position INTEGER NOT NULL, city_position INTEGER NOT NULL,
    cell INTEGER NOT NULL, share FLOAT NOT NULL
);
-- The share of a zone's mapped land that lies `in_city`.
CREATE VIEW zone_cities AS
    SELECT zone_set, zones.city_id, cities.city_id AS in_city,
           sum(share) / sum(sum(share)) OVER (PARTITION BY zone_set, zones.city_id) AS share
    FROM zone_cells JOIN zones USING (zone_set, position) JOIN cities ON cities.position = city_position
    GROUP BY zone_set, zones.city_id, cities.city_id;

-- The zones that hold each place where a site has stood. One of them `is_own`, and names it.
CREATE TABLE zone_sites (
    zone_set INTEGER NOT NULL, lon DOUBLE NOT NULL, lat DOUBLE NOT NULL, city_id VARCHAR NOT NULL, is_own BOOLEAN NOT NULL
);
CREATE VIEW zone_members AS
    SELECT zone_set, station_id, zone_sites.city_id, first_day, last_day, feed IS NOT NULL AS has_pm25
    FROM site_spans JOIN zone_sites USING (lon, lat) WHERE role = 'official';
CREATE TABLE closed_zone_monitors AS SELECT 0 AS zone_set, * FROM closed_city_monitors;

-- As the cities' tables. `key` is a set's number with a slot, or with a year.
CREATE TABLE zone_estimates AS SELECT '' AS key, 0 AS zone_set, * FROM city_estimates;
CREATE TABLE zone_exposure AS SELECT '' AS key, 0 AS zone_set, * FROM exposure;
CREATE TABLE zone_annual_exposure AS SELECT '' AS key, 0 AS zone_set, * EXCLUDE (fingerprint) FROM annual_exposure;

-- How many of a place's people live with each annual mean, in steps of 0.1 µg/m³. Set 0 is the cities.
CREATE TABLE annual_people (
    key VARCHAR NOT NULL, zone_set INTEGER NOT NULL, year INTEGER NOT NULL, city_id VARCHAR NOT NULL,
    pm25 DOUBLE NOT NULL,         -- their own mean
    people DOUBLE NOT NULL,
    beyond_reach DOUBLE           -- those of them who live beyond the monitors' reach
);
