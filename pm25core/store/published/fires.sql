CREATE TABLE snapshot.fires AS FROM fires;
CREATE TABLE snapshot.fire_days AS FROM fire_days ORDER BY day, satellite;
CREATE TABLE snapshot.fire_countries AS SELECT DISTINCT day, country FROM delivered_fire_days WHERE held_out IS NULL;
