CREATE TABLE snapshot.fires AS FROM fires;
CREATE TABLE snapshot.fire_days AS FROM fire_days ORDER BY day, satellite;
