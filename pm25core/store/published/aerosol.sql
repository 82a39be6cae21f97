CREATE TABLE snapshot.aod_scores AS FROM aod_scores ORDER BY product, list_position(['best', 'good', 'any'], quality);
CREATE TABLE snapshot.aod_matches AS SELECT * EXCLUDE (recipe) FROM aod_matches ORDER BY product, quality, time, site;
CREATE TABLE snapshot.sara_scenes AS SELECT * EXCLUDE (recipe) FROM sara_scenes ORDER BY time;
