-- For Grafana and other readers. docs/monitoring.md describes them, and their columns are a promise.

CREATE VIEW run_history AS
SELECT runs.id AS run_id, job_id, schedule, confirms AS is_rerun,
       coalesce(agents.name, imported->>'machine') AS machine, device, task->>'workload' AS workload,
       (SELECT coalesce(string_agg(key || '=' || value, ' ' ORDER BY key), '') FROM jsonb_each_text(task->'params')) AS params,
       runs.state, reason, submitted_at, finished_at,
       (SELECT max(started_at) FROM attempts WHERE run_id = runs.id) AS started_at,
       ARRAY(SELECT flag->>'name' FROM jsonb_array_elements(result->'flags') flag) AS flags,
       result->'environment' AS environment,
       (SELECT sum(spend) FROM attempts WHERE run_id = runs.id) AS spend,
       greatest(node, (imported->'node')::integer) AS node, imported IS NOT NULL AS is_imported
FROM runs JOIN jobs ON jobs.id = job_id LEFT JOIN agents ON agents.id = runs.agent_id;

CREATE VIEW result_history AS
SELECT run_id, run_history.job_id, schedule, is_rerun, machine, run_history.device, workload, params,
       started_at, run_history.finished_at AS time, metric.key AS metric, (metric.value->'value')::float8 AS value,
       metric.value->>'unit' AS unit, (metric.value->'low')::float8 AS low, (metric.value->'high')::float8 AS high,
       nullif(metric.value->>'projected_for', '') AS projected_for, flags, is_imported
FROM run_history JOIN runs ON runs.id = run_id CROSS JOIN jsonb_each(result->'metrics') metric
WHERE run_history.node = 0 AND NOT task ? 'contest';

CREATE VIEW latest_result AS
SELECT * FROM result_history WHERE run_id IN (SELECT run_id FROM latest_results);

CREATE VIEW learning_curve AS
SELECT runs.id AS run_id, (epoch->'number')::integer AS epoch, (epoch->'seconds')::float8 AS seconds,
       score.key AS metric, score.value::float8 AS value
FROM runs CROSS JOIN jsonb_array_elements(result->'epochs') epoch CROSS JOIN jsonb_each(epoch->'scores') score;

CREATE VIEW finding_history AS
SELECT finding_id, findings.state, findings.since, closed_at, machine, device, workload, params, metric, unit,
       before, after, recovered, cause, before_run_id, after_run_id
FROM findings JOIN changes ON finding_id = findings.id JOIN series ON series.id = series_id
JOIN run_history ON run_id = after_run_id;
