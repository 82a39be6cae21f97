CREATE TABLE snapshot.files AS SELECT * EXCLUDE (path, stamp) FROM files;
CREATE TABLE snapshot.runs AS FROM runs;
CREATE TABLE snapshot.provisional AS FROM provisional;
CREATE TABLE snapshot.revisions AS SELECT * EXCLUDE (inputs) FROM revisions;
CREATE TABLE snapshot.past_settings AS FROM past_settings;
