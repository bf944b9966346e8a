-- `llm-serve` needs --allow endpoints, and --allow commands as well to start a server.
ALTER TABLE runtime_sets DROP COLUMN allowed;
ALTER TABLE runtime_sets ADD COLUMN allowed text[] GENERATED ALWAYS AS (array_remove(ARRAY[
  CASE WHEN runtimes @? '$[*].workloads[*] ? (@.name == "command")' THEN 'commands' END,
  CASE WHEN runtimes @? '$[*].workloads[*] ? (@.name == "model")' THEN 'models' END,
  CASE WHEN runtimes @? '$[*].workloads[*] ? (@.name == "llm-serve")' THEN 'endpoints' END], NULL)) STORED;

CREATE OR REPLACE FUNCTION missing_permission(task jsonb, agent uuid) RETURNS text LANGUAGE sql STABLE AS $$
  SELECT needed
  FROM (VALUES (CASE WHEN task->>'workload' = 'command' THEN 'commands'
                     WHEN task->>'workload' = 'llm-serve' THEN 'endpoints'
                     WHEN task->>'workload' = 'model' OR task #>> '{params,blas}' LIKE '%/%' THEN 'models' END),
               (CASE WHEN task->>'workload' = 'llm-serve' AND task->'params' ? 'command' THEN 'commands' END)) task (needed)
  WHERE needed IS NOT NULL AND NOT EXISTS (
    SELECT FROM agents JOIN runtime_sets ON runtime_sets.name = runtime_set WHERE id = agent AND needed = ANY (allowed))
  LIMIT 1
$$;

CREATE OR REPLACE FUNCTION next_run(agent uuid) RETURNS bigint LANGUAGE sql STABLE AS $$
  SELECT id FROM runs
  WHERE agent_id = agent AND state = 'queued' AND (gang = 0 OR NOT EXISTS (
    SELECT FROM runs peer JOIN agents ON agents.id = peer.agent_id
    WHERE (peer.job_id, peer.gang) = (runs.job_id, runs.gang) AND peer.gang > 0
      AND (online_until <= now() OR holding_back IS NOT NULL OR missing_permission(peer.task, peer.agent_id) IS NOT NULL)))
    -- The first test spares built-in workloads the call.
    AND CASE WHEN task->>'workload' IN ('command', 'model', 'llm-serve') OR task->'params' ? 'blas'
             THEN missing_permission(task, agent) IS NULL ELSE true END
  ORDER BY priority DESC, id LIMIT 1
$$;

-- One row for each metric of each load. `params` are the run's without its load, so that one curve shares them.
CREATE VIEW load_history AS
SELECT run_id, run_history.job_id, machine, run_history.device, workload,
       (SELECT coalesce(string_agg(key || '=' || value, ' ' ORDER BY key), '') FROM jsonb_each_text(task->'params')
        WHERE NOT coalesce(load->'params' ? key, false)) AS params,
       run_history.finished_at AS time, number::integer AS load_number,
       (SELECT string_agg(key || '=' || value, ' ' ORDER BY key) FROM jsonb_each_text(load->'params')) AS load,
       (load->'within_limits')::boolean AS within_limits, coalesce((load->'best')::boolean, false) AS is_best,
       metric.key AS metric, (metric.value->>'value')::float8 AS value, metric.value->>'unit' AS unit,
       (load->'limits'->>metric.key)::float8 AS limit_value,
       ARRAY(SELECT flag->>'name' FROM jsonb_array_elements(load #> '{result,flags}') flag) AS flags,
       run_id IN (SELECT run_id FROM latest_results) AS is_latest
FROM run_history JOIN runs ON runs.id = run_id
CROSS JOIN jsonb_array_elements(result->'loads') WITH ORDINALITY AS loads (load, number)
CROSS JOIN jsonb_each(load #> '{result,metrics}') metric;

DO $$ BEGIN
  IF EXISTS (SELECT FROM pg_roles WHERE rolname = 'regatta_reader') THEN
    GRANT SELECT ON load_history TO regatta_reader;
  END IF;
END $$;
