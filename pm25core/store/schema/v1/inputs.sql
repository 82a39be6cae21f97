CREATE SEQUENCE file_ids;
CREATE TABLE files (
    file_id INTEGER PRIMARY KEY,
    path VARCHAR NOT NULL,        -- relative, for a file inside the workspace
    name VARCHAR NOT NULL,
    stamp VARCHAR NOT NULL,       -- size and modification time, which spare hashing an untouched file
    sha256 VARCHAR NOT NULL,
    options JSON NOT NULL,
    taken_at TIMESTAMP NOT NULL,
    format VARCHAR,
    refusal VARCHAR,              -- the cause; NULL for a file that was taken in
    first_day DATE,
    last_day DATE,
    contents JSON NOT NULL,       -- accepted values by variable
    screened JSON NOT NULL        -- dropped or mended values by reason
);

-- Lattice 0 is the region's grid.
CREATE TABLE lattices (lattice_id INTEGER PRIMARY KEY, definition VARCHAR NOT NULL);

CREATE SEQUENCE layer_ids;
CREATE TABLE layers (
    layer_id INTEGER NOT NULL,
    variable VARCHAR NOT NULL,
    day DATE,                     -- local; NULL for a static layer
    time TIMESTAMP,               -- UTC; NULL where the layer describes the whole day
    source VARCHAR NOT NULL,
    footprint VARCHAR NOT NULL,   -- tells tiles of one scene from versions of one tile
    lattice_id INTEGER NOT NULL,
    valid_cells INTEGER NOT NULL,
    digest VARCHAR NOT NULL,
    file_id INTEGER NOT NULL
);
-- A missing value has no row.
CREATE TABLE layer_values (layer_id INTEGER NOT NULL, cell INTEGER NOT NULL, value FLOAT NOT NULL);
