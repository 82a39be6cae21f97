-- One set of zones, under the names of the cities' tables. A reader that looks here first sees zones for cities.
-- Rows of the whole region stay the cities'.
CREATE SCHEMA {level};
CREATE TABLE {level}.cities AS
    SELECT * EXCLUDE (zone_set, outline, drawn_outline), drawn_outline AS outline, (
        SELECT arg_max(in_city, share) FROM zone_cities own WHERE zone_set = {number} AND own.city_id = zones.city_id
    ) AS main_city
    FROM zones WHERE zone_set = {number};
CREATE TABLE {level}.city_people AS SELECT * EXCLUDE (zone_set) FROM zone_people WHERE zone_set = {number};
CREATE TABLE {level}.city_estimates AS
    SELECT * EXCLUDE (key, zone_set) FROM zone_estimates WHERE zone_set = {number} ORDER BY slot;
CREATE TABLE {level}.exposure AS
    SELECT * EXCLUDE (key, zone_set) FROM zone_exposure WHERE zone_set = {number}
    UNION ALL FROM exposure WHERE city_id IS NULL ORDER BY slot;
CREATE TABLE {level}.annual_exposure AS
    SELECT * EXCLUDE (key, zone_set) FROM zone_annual_exposure WHERE zone_set = {number}
    UNION ALL FROM snapshot.annual_exposure WHERE city_id IS NULL;
CREATE TABLE {level}.annual_people AS SELECT * EXCLUDE (key, zone_set) FROM annual_people WHERE zone_set = {number};

CREATE TABLE {level}.site_members AS SELECT * EXCLUDE (zone_set) FROM zone_members WHERE zone_set = {number};
CREATE TABLE {level}.site_spans AS
    SELECT spans.* REPLACE (own.city_id AS city_id) FROM snapshot.site_spans spans
    LEFT JOIN (FROM zone_sites WHERE zone_set = {number} AND is_own) own USING (lon, lat);
CREATE TABLE {level}.stations AS
    SELECT stations.* REPLACE (own.city_id AS city_id) FROM snapshot.stations stations
    LEFT JOIN (FROM zone_sites WHERE zone_set = {number} AND is_own) own USING (lon, lat);
-- Filled by `observations.city_means`.
CREATE TABLE {level}.city_monitors AS FROM snapshot.city_monitors LIMIT 0;
CREATE TABLE {level}.remaining_city_monitors AS FROM snapshot.remaining_city_monitors LIMIT 0;

-- A zone's estimate is left out with the cities that hold most of it.
CREATE TABLE {level}.excluded_estimates AS
    SELECT own.city_id, day FROM zone_cities own JOIN snapshot.excluded_estimates excluded ON excluded.city_id = in_city
    WHERE zone_set = {number} GROUP BY ALL HAVING sum(share) > 0.5;
CREATE TABLE {level}.city_weather AS
    SELECT weather.* REPLACE (zones.city_id AS city_id)
    FROM city_weather weather JOIN {level}.cities zones ON weather.city_id = main_city;
CREATE TABLE {level}.zone_cities AS SELECT * EXCLUDE (zone_set) FROM zone_cities WHERE zone_set = {number};
