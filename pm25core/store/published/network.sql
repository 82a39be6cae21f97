CREATE TABLE snapshot.network AS SELECT * EXCLUDE (key) FROM network;
CREATE TABLE snapshot.network_basis AS SELECT * EXCLUDE (key) FROM network_basis;
