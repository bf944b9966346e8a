-- By a device's name or by 'host', with the reason.
ALTER TABLE agents ADD COLUMN drained jsonb NOT NULL DEFAULT '{}';

-- Why it takes no work, even when it is online.
ALTER TABLE agents ADD COLUMN holding_back text
  GENERATED ALWAYS AS (CASE WHEN drained ? 'host' THEN 'drained' ELSE nullif(state->>'holding_back', '') END) STORED;

CREATE OR REPLACE FUNCTION next_run(agent uuid) RETURNS bigint LANGUAGE sql STABLE AS $$
  SELECT id FROM runs
  WHERE agent_id = agent AND state = 'queued' AND (gang = 0 OR NOT EXISTS (
    SELECT FROM runs peer JOIN agents ON agents.id = peer.agent_id
    WHERE (peer.job_id, peer.gang) = (runs.job_id, runs.gang) AND peer.gang > 0
      AND (online_until <= now() OR holding_back IS NOT NULL)))
  ORDER BY priority DESC, id LIMIT 1
$$;

CREATE TABLE schedules (
  name       text PRIMARY KEY,
  definition jsonb NOT NULL,
  owner      text NOT NULL,
  -- Null while it is paused.
  next_at    timestamptz
);

CREATE TABLE ticks (
  schedule text NOT NULL REFERENCES schedules ON DELETE CASCADE,
  at       timestamptz NOT NULL,
  outcome  text NOT NULL CHECK (outcome IN ('fired', 'overlap', 'failed')),
  job_id   bigint REFERENCES jobs,
  missed   integer NOT NULL,
  message  text NOT NULL,
  PRIMARY KEY (schedule, at),
  CONSTRAINT job_when_fired CHECK ((outcome = 'fired') = (job_id IS NOT NULL))
);

ALTER TABLE jobs
  -- It outlasts the schedule.
  ADD COLUMN schedule text,
  -- Whether it holds the reruns of suspects, instead of a tick's runs.
  ADD COLUMN confirms boolean NOT NULL DEFAULT false,
  -- When agents that have not started on it lose their runs. It is cleared once none is left waiting.
  ADD COLUMN deadline timestamptz;

CREATE INDEX jobs_by_deadline ON jobs (deadline) WHERE deadline IS NOT NULL;
CREATE INDEX runs_unfinished ON runs (job_id, agent_id) WHERE state IN ('queued', 'running');

-- An agent's results in a scheduled job, until they have been held against their series.
CREATE TABLE unjudged (
  job_id   bigint NOT NULL REFERENCES jobs,
  agent_id uuid NOT NULL REFERENCES agents,
  PRIMARY KEY (job_id, agent_id)
);

CREATE TABLE series (
  id           bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  agent_id     uuid NOT NULL REFERENCES agents,
  -- The SHA-256 of the device, the workload, its parameters and when it stops.
  point        text NOT NULL,
  metric       text NOT NULL,
  unit         text NOT NULL,
  schedule     text NOT NULL,
  watch        jsonb NOT NULL DEFAULT '{}',
  usual_run_id bigint REFERENCES runs,
  -- When it left its baseline.
  since        timestamptz,
  UNIQUE (agent_id, point, metric, unit)
);

CREATE TABLE findings (
  id        bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  state     text NOT NULL DEFAULT 'open' CHECK (state IN ('open', 'accepted', 'recovered')),
  since     timestamptz NOT NULL,
  closed_at timestamptz,
  CONSTRAINT closed_unless_open CHECK ((state = 'open') = (closed_at IS NULL))
);

CREATE TABLE changes (
  finding_id    bigint NOT NULL REFERENCES findings,
  series_id     bigint NOT NULL REFERENCES series,
  -- What differs in the software of its two runs. Empty if nothing does.
  cause         text NOT NULL,
  before        double precision NOT NULL,
  after         double precision NOT NULL,
  noise         double precision NOT NULL,
  before_run_id bigint NOT NULL REFERENCES runs,
  after_run_id  bigint NOT NULL REFERENCES runs,
  recovered     boolean NOT NULL DEFAULT false,
  PRIMARY KEY (finding_id, series_id)
);

CREATE INDEX changes_of_series ON changes (series_id);

-- The one server whose /metrics describes the whole fleet, so that a sum over servers counts it once.
CREATE UNLOGGED TABLE fleet_reporter (
  only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
  server   uuid NOT NULL,
  until    timestamptz NOT NULL
);
