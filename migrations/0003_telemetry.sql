-- An AgentState, from the last heartbeat.
ALTER TABLE agents ADD COLUMN state jsonb NOT NULL DEFAULT '{}';

-- A run's Telemetry without its series. Deleting one takes its chunks along, and touches no result.
CREATE TABLE run_telemetry (
  run_id         bigint PRIMARY KEY REFERENCES runs,
  started_at     timestamptz NOT NULL,
  stored_at      timestamptz NOT NULL DEFAULT now(),
  phases         jsonb NOT NULL,
  pooled_samples bigint NOT NULL
);

CREATE INDEX run_telemetry_by_age ON run_telemetry (stored_at);

-- One series each. As two arrays a sample takes 8 bytes, where a row of its own would take about 90.
CREATE TABLE telemetry_chunks (
  run_id  bigint NOT NULL REFERENCES run_telemetry ON DELETE CASCADE,
  device  text NOT NULL,
  metric  text NOT NULL,
  unit    text NOT NULL,
  seconds real[] NOT NULL,
  samples real[] NOT NULL
);

CREATE INDEX telemetry_chunks_of_run ON telemetry_chunks (run_id);

-- A row for each sample, for Grafana and other readers. Its columns are a promise.
CREATE VIEW telemetry AS
SELECT run_id, runs.job_id, coalesce(agents.name, runs.imported->>'machine') AS machine, chunks.device, metric, unit,
       started_at + make_interval(secs => sample.seconds) AS time, sample.seconds, sample.value
FROM telemetry_chunks chunks
JOIN run_telemetry USING (run_id)
JOIN runs ON runs.id = run_id
LEFT JOIN agents ON agents.id = runs.agent_id
CROSS JOIN unnest(chunks.seconds, chunks.samples) AS sample (seconds, value);
