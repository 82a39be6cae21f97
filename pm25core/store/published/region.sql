CREATE TABLE snapshot.meta AS FROM meta;
CREATE TABLE snapshot.lattices AS FROM lattices WHERE lattice_id = 0;
CREATE TABLE snapshot.cities AS SELECT * EXCLUDE (outline, drawn_outline), drawn_outline AS outline FROM cities;
-- Filled from the workspace's list of places.
CREATE TABLE snapshot.places (name VARCHAR, lon DOUBLE, lat DOUBLE);
CREATE TABLE snapshot.zone_sets AS SELECT zone_set, name FROM zone_sets ORDER BY zone_set;
