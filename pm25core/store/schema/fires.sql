-- Each detection in force, with what was made of it. A day's rows are made again when they may change, unless it is closed.
CREATE TABLE fires (
    day DATE NOT NULL, time TIMESTAMP NOT NULL, satellite VARCHAR NOT NULL,
    lon DOUBLE NOT NULL, lat DOUBLE NOT NULL, x_km FLOAT NOT NULL, y_km FLOAT NOT NULL,
    frp FLOAT,                    -- fire radiative power, in MW
    city_id VARCHAR,              -- the innermost; NULL outside the region
    is_typed BOOLEAN NOT NULL,    -- its file says whether it is fixed
    is_fixed BOOLEAN NOT NULL,    -- steelworks, a flare or a volcano
    is_counted BOOLEAN NOT NULL   -- false where another pass or file of that day stands for its fire
);
