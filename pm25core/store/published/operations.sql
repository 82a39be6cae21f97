CREATE TABLE snapshot.files AS SELECT * EXCLUDE (path, stamp) FROM files;
CREATE TABLE snapshot.runs AS FROM runs;
