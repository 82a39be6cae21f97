CREATE TABLE snapshot.maps AS FROM maps ORDER BY slot;
CREATE TABLE snapshot.city_estimates AS FROM city_estimates ORDER BY slot;
CREATE TABLE snapshot.held_out AS FROM recent_held_out ORDER BY slot;
CREATE TABLE snapshot.tunings AS FROM tunings WHERE fold IS NULL;
