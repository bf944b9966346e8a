-- The epochs that had ended in a run without a result.
ALTER TABLE runs ADD COLUMN epochs jsonb;

CREATE OR REPLACE VIEW learning_curve AS
SELECT runs.id AS run_id, (epoch->'number')::integer AS epoch, (epoch->'seconds')::float8 AS seconds,
       score.key AS metric, score.value::float8 AS value
FROM runs CROSS JOIN jsonb_array_elements(coalesce(result->'epochs', epochs)) epoch
CROSS JOIN jsonb_each(epoch->'scores') score;

-- Earlier releases could store a derived metric as the text "Infinity". Such a metric has no row.
CREATE OR REPLACE VIEW result_history AS
SELECT run_id, run_history.job_id, schedule, is_rerun, machine, run_history.device, workload, params,
       started_at, run_history.finished_at AS time, metric.key AS metric, (metric.value->>'value')::float8 AS value,
       metric.value->>'unit' AS unit, (metric.value->>'low')::float8 AS low, (metric.value->>'high')::float8 AS high,
       nullif(metric.value->>'projected_for', '') AS projected_for, flags, is_imported,
       coalesce(nullif(metric.value->>'better', ''), CASE WHEN metrics.unit = metric.value->>'unit' THEN metrics.better END,
                units.better, metrics.better) AS better,
       -- PostgreSQL raises an error when a product overflows or underflows.
       CASE WHEN factor IS NULL OR factor = 1 OR (metric.value->>'value')::float8 = 0 THEN (metric.value->>'value')::float8
            WHEN abs((metric.value->>'value')::float8) BETWEEN 1e-200 AND 1e200 AND factor BETWEEN 1e-100 AND 1e100
            THEN (metric.value->>'value')::float8 * factor END AS base_value,
       coalesce(base_unit, metric.value->>'unit') AS base_unit
FROM run_history JOIN runs ON runs.id = run_id CROSS JOIN jsonb_each(result->'metrics') metric
LEFT JOIN metrics ON metrics.name = metric.key LEFT JOIN units ON units.unit = metric.value->>'unit'
WHERE run_history.node = 0 AND NOT task ? 'contest' AND jsonb_typeof(metric.value->'value') = 'number';

-- Earlier releases could import a time that rounds up to the year 10000, which Protobuf cannot read back.
UPDATE jobs SET submitted_at = '9999-12-31 23:59:59Z' WHERE submitted_at > '9999-12-31 23:59:59Z';

-- Each schedule has its own series.
ALTER TABLE series
  DROP CONSTRAINT series_agent_id_point_metric_unit_key,
  ADD UNIQUE (schedule, agent_id, point, metric, unit),
  ADD COLUMN last_run_id bigint REFERENCES runs,  -- The last run that gave it a value.
  ADD COLUMN planned_by text;                     -- A digest of the last job's spec that had its point.
UPDATE series SET last_run_id = usual_run_id;

ALTER TABLE changes ADD COLUMN failure text NOT NULL DEFAULT '';

CREATE OR REPLACE VIEW finding_history AS
SELECT finding_id, findings.state, findings.since, closed_at, machine, device, workload, params, metric, unit,
       before, after, recovered, cause, before_run_id, after_run_id, nullif(failure, '') AS failure
FROM findings JOIN changes ON finding_id = findings.id JOIN series ON series.id = series_id
JOIN run_history ON run_id = after_run_id;

-- What a schedule's latest tick on each agent could not watch.
CREATE TABLE unwatched (
  schedule text NOT NULL,
  agent_id uuid NOT NULL REFERENCES agents,
  run_id   bigint NOT NULL REFERENCES runs,
  why      text NOT NULL
);
CREATE INDEX unwatched_of_agent ON unwatched (schedule, agent_id);

-- Tells a restarted agent from a copy of it.
ALTER TABLE agents ADD COLUMN installation text NOT NULL DEFAULT '', ADD COLUMN running_since timestamptz;

-- The values of --allow that an agent with these runtimes was started with.
ALTER TABLE runtime_sets ADD COLUMN allowed text[] GENERATED ALWAYS AS (array_remove(ARRAY[
  CASE WHEN runtimes @? '$[*].workloads[*] ? (@.name == "command")' THEN 'commands' END,
  CASE WHEN runtimes @? '$[*].workloads[*] ? (@.name == "model")' THEN 'models' END], NULL)) STORED;

-- The value of --allow that the task needs and the agent lacks now. Null if there is none.
CREATE FUNCTION missing_permission(task jsonb, agent uuid) RETURNS text LANGUAGE sql STABLE AS $$
  SELECT needed
  FROM (SELECT CASE WHEN task->>'workload' = 'command' THEN 'commands'
                    WHEN task->>'workload' = 'model' OR task #>> '{params,blas}' LIKE '%/%' THEN 'models' END AS needed) task
  WHERE needed IS NOT NULL AND NOT EXISTS (
    SELECT FROM agents JOIN runtime_sets ON runtime_sets.name = runtime_set WHERE id = agent AND needed = ANY (allowed))
$$;

CREATE OR REPLACE FUNCTION next_run(agent uuid) RETURNS bigint LANGUAGE sql STABLE AS $$
  SELECT id FROM runs
  WHERE agent_id = agent AND state = 'queued' AND (gang = 0 OR NOT EXISTS (
    SELECT FROM runs peer JOIN agents ON agents.id = peer.agent_id
    WHERE (peer.job_id, peer.gang) = (runs.job_id, runs.gang) AND peer.gang > 0
      AND (online_until <= now() OR holding_back IS NOT NULL OR missing_permission(peer.task, peer.agent_id) IS NOT NULL)))
    -- The first test spares built-in workloads the call.
    AND CASE WHEN task->>'workload' IN ('command', 'model') OR task->'params' ? 'blas'
             THEN missing_permission(task, agent) IS NULL ELSE true END
  ORDER BY priority DESC, id LIMIT 1
$$;

-- The first parts of imports that are too large for one request.
CREATE TABLE import_parts (
  id        uuid NOT NULL,
  part      integer NOT NULL,
  staged_at timestamptz NOT NULL DEFAULT now(),
  archive   bytea NOT NULL,
  PRIMARY KEY (id, part)
);
