CREATE TABLE snapshot.stations AS FROM stations WHERE cell IS NOT NULL AND feed IS NOT NULL
    AND station_id NOT IN (SELECT station_id FROM twins WHERE station_id <> site_id);
CREATE TABLE snapshot.station_days AS
    SELECT station_id, day, pm25 FROM station_days JOIN stations USING (station_id)
    WHERE cell IS NOT NULL AND (hours IS NULL OR hours >= getvariable('hours_per_day')) ORDER BY day;
CREATE TABLE snapshot.city_monitors AS
    SELECT city_id, day, avg(pm25) AS monitor_mean, count(*) AS monitors
    FROM snapshot.station_days JOIN stations USING (station_id)
    WHERE city_id IS NOT NULL GROUP BY ALL ORDER BY day;
