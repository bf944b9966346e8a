-- Copies of what core/metrics/ defines, for the views. Each server writes them when it starts.
CREATE TABLE metrics (
  name         text PRIMARY KEY,
  unit         text NOT NULL,
  better       text NOT NULL CHECK (better IN ('higher', 'lower', 'neither')),
  watched      text NOT NULL,
  speed_rank   integer,
  derived_from text,
  description  text NOT NULL
);

-- The units of stored results that need converting, or that decide a metric's direction.
CREATE TABLE units (
  unit      text PRIMARY KEY,
  base_unit text NOT NULL,
  factor    double precision NOT NULL,
  better    text
);

CREATE VIEW metric_definition AS
SELECT name AS metric, unit, better, watched, speed_rank, derived_from, description FROM metrics;

-- Adds `better`, `base_value` and `base_unit`. The direction is found as in core/metrics/direction.cc.
CREATE OR REPLACE VIEW result_history AS
SELECT run_id, run_history.job_id, schedule, is_rerun, machine, run_history.device, workload, params,
       started_at, run_history.finished_at AS time, metric.key AS metric, (metric.value->'value')::float8 AS value,
       metric.value->>'unit' AS unit, (metric.value->'low')::float8 AS low, (metric.value->'high')::float8 AS high,
       nullif(metric.value->>'projected_for', '') AS projected_for, flags, is_imported,
       coalesce(nullif(metric.value->>'better', ''), CASE WHEN metrics.unit = metric.value->>'unit' THEN metrics.better END,
                units.better, metrics.better) AS better,
       (metric.value->'value')::float8 * coalesce(factor, 1) AS base_value,
       coalesce(base_unit, metric.value->>'unit') AS base_unit
FROM run_history JOIN runs ON runs.id = run_id CROSS JOIN jsonb_each(result->'metrics') metric
LEFT JOIN metrics ON metrics.name = metric.key LEFT JOIN units ON units.unit = metric.value->>'unit'
WHERE run_history.node = 0 AND NOT task ? 'contest';

CREATE OR REPLACE VIEW latest_result AS
SELECT * FROM result_history WHERE run_id IN (SELECT run_id FROM latest_results);

DO $$ BEGIN
  IF EXISTS (SELECT FROM pg_roles WHERE rolname = 'regatta_reader') THEN
    GRANT SELECT ON metric_definition TO regatta_reader;
  END IF;
END $$;
