-- Columns of type jsonb hold the message of the same meaning from proto/regatta/v1, in Protobuf's JSON form.

CREATE TABLE agents (
  id           uuid PRIMARY KEY,
  name         text NOT NULL UNIQUE,
  description  jsonb NOT NULL,
  -- Counts its connections. Only the newest may lease runs.
  session      bigint NOT NULL DEFAULT 1,
  joined_at    timestamptz NOT NULL DEFAULT now(),
  last_seen_at timestamptz NOT NULL DEFAULT now(),
  -- A time, not a boolean, so that a server that dies leaves nobody online for ever.
  online_until timestamptz NOT NULL
);

CREATE TABLE jobs (
  id           bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  request_id   text UNIQUE,
  spec         jsonb NOT NULL,
  submitted_at timestamptz NOT NULL DEFAULT now()
);

-- The agents that may take a job that was submitted for any one of them.
CREATE TABLE job_candidates (
  job_id   bigint NOT NULL REFERENCES jobs,
  agent_id uuid NOT NULL REFERENCES agents,
  PRIMARY KEY (job_id, agent_id)
);

CREATE TABLE runs (
  id               bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  job_id           bigint NOT NULL REFERENCES jobs,
  -- Null while a job for any agent waits for one.
  agent_id         uuid REFERENCES agents,
  task             jsonb NOT NULL,
  -- The task's device or, where it names none, the best one of the agent that leased the run.
  device           text NOT NULL,
  repeat           integer NOT NULL CHECK (repeat > 0),
  priority         integer NOT NULL,
  state            text NOT NULL
                   CHECK (state IN ('queued', 'running', 'succeeded', 'failed', 'cancelled', 'skipped')),
  reason           text NOT NULL DEFAULT '',
  message          text NOT NULL DEFAULT '',
  -- The number of the latest attempt. It is the fence: an agent's write must name it.
  attempt          integer NOT NULL DEFAULT 0,
  lease_expires_at timestamptz,
  cancel_requested boolean NOT NULL DEFAULT false,
  result           jsonb,
  finished_at      timestamptz,
  CONSTRAINT leased_while_running CHECK ((state = 'running') = (lease_expires_at IS NOT NULL)),
  CONSTRAINT running_needs_an_attempt CHECK (state <> 'running' OR (agent_id IS NOT NULL AND attempt > 0)),
  CONSTRAINT result_only_on_success CHECK ((state = 'succeeded') = (result IS NOT NULL)),
  CONSTRAINT reason_only_without_result CHECK ((state IN ('failed', 'cancelled', 'skipped')) = (reason <> '')),
  CONSTRAINT finished_when_final CHECK ((state IN ('queued', 'running')) = (finished_at IS NULL))
);

CREATE INDEX runs_of_job ON runs (job_id, id);
CREATE INDEX runs_queue ON runs (agent_id, priority DESC, id) WHERE state = 'queued';
CREATE UNIQUE INDEX runs_one_at_a_time ON runs (agent_id) WHERE state = 'running';

CREATE TABLE attempts (
  run_id      bigint NOT NULL REFERENCES runs,
  number      integer NOT NULL CHECK (number > 0),
  agent_id    uuid NOT NULL REFERENCES agents,
  started_at  timestamptz NOT NULL DEFAULT now(),
  finished_at timestamptz,
  reason      text NOT NULL DEFAULT '',
  progress    jsonb,
  log_size    bigint NOT NULL DEFAULT 0,
  PRIMARY KEY (run_id, number)
);

-- Logs are bytes, since text columns refuse NUL and invalid UTF-8.
CREATE TABLE log_chunks (
  run_id  bigint NOT NULL,
  attempt integer NOT NULL,
  start   bigint NOT NULL,
  data    bytea NOT NULL,
  PRIMARY KEY (run_id, attempt, start),
  FOREIGN KEY (run_id, attempt) REFERENCES attempts
);

-- A Steps message in Protobuf's binary form. It is apart from runs because it is large and seldom read.
CREATE TABLE run_steps (
  run_id bigint PRIMARY KEY REFERENCES runs,
  steps  bytea NOT NULL
);

-- The newest result for each agent, device, workload and parameter point, so that a scrape reads no history.
CREATE TABLE latest_results (
  agent_id    uuid NOT NULL REFERENCES agents,
  device      text NOT NULL,
  workload    text NOT NULL,
  params_hash bytea NOT NULL,
  run_id      bigint NOT NULL REFERENCES runs,
  PRIMARY KEY (agent_id, device, workload, params_hash)
);

CREATE INDEX latest_results_by_age ON latest_results (run_id);

-- When any server last checked the leases. A gap means that agents had nobody to renew them with. The table is
-- unlogged, so a crash of the database empties it, which counts as a gap too.
CREATE UNLOGGED TABLE lease_checks (
  only_row   boolean PRIMARY KEY DEFAULT true CHECK (only_row),
  checked_at timestamptz NOT NULL
);
