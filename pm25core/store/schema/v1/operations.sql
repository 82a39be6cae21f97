CREATE TABLE runs (
    started_at TIMESTAMP NOT NULL, finished_at TIMESTAMP NOT NULL, error VARCHAR, summary JSON NOT NULL
);
