CREATE TABLE snapshot.city_hours AS FROM city_hours;
CREATE TABLE snapshot.city_weather AS FROM city_weather;
CREATE TABLE snapshot.city_companions AS FROM city_companions;
CREATE TABLE snapshot.city_aod AS FROM city_aod;
CREATE TABLE snapshot.annual_exposure AS SELECT * EXCLUDE (fingerprint) FROM annual_exposure;
CREATE TABLE snapshot.annual_people AS SELECT * EXCLUDE (key, zone_set) FROM annual_people WHERE zone_set = 0;
