-- The words of a text, for `jobs --search`.
CREATE FUNCTION words_of(text text) RETURNS tsvector LANGUAGE sql IMMUTABLE AS $$
  SELECT strip(to_tsvector('simple', regexp_replace(left(text, 30000), '[[:punct:]]+', ' ', 'g')))
$$;

ALTER TABLE jobs
  -- Not `name`, which would be ambiguous in the statements of an older server that is still running.
  ADD COLUMN job_name text NOT NULL DEFAULT '',
  ADD COLUMN note text NOT NULL DEFAULT '',
  ADD COLUMN tags jsonb NOT NULL DEFAULT '{}',
  ADD COLUMN raw_data_pruned_at timestamptz,
  -- Set for a tick's job until it is known whether webhooks must hear of its failure.
  ADD COLUMN may_fail boolean NOT NULL DEFAULT false;
ALTER TABLE jobs ADD COLUMN words tsvector GENERATED ALWAYS AS (words_of(
  job_name || ' ' || note || ' ' || tags::text || ' ' || coalesce(schedule, '') || ' ' ||
  jsonb_path_query_array(spec - 'annotations', 'strict $.** ? (@.type() == "string" && @ != "")')::text)) STORED;

CREATE UNIQUE INDEX jobs_by_name ON jobs (lower(job_name)) WHERE job_name <> '';
CREATE INDEX jobs_by_submitter ON jobs (lower(submitted_by), id);
CREATE INDEX jobs_by_time ON jobs (submitted_at);
CREATE INDEX jobs_by_words ON jobs USING gin (words) WITH (fastupdate = off);
CREATE INDEX jobs_that_may_fail ON jobs (id) WHERE may_fail;

-- An index of jobs.tags that, unlike GIN, gives a tag's newest jobs first.
CREATE TABLE job_tags (
  key    text COLLATE "C" NOT NULL,
  value  text COLLATE "C" NOT NULL,
  job_id bigint NOT NULL REFERENCES jobs ON DELETE CASCADE,
  PRIMARY KEY (key, value, job_id)
);
CREATE INDEX job_tags_of_job ON job_tags (job_id);

CREATE FUNCTION index_tags() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
  DELETE FROM job_tags WHERE job_id = NEW.id;
  INSERT INTO job_tags SELECT key, value, NEW.id FROM jsonb_each_text(NEW.tags);
  RETURN NULL;
END $$;
CREATE TRIGGER index_new_tags AFTER INSERT ON jobs FOR EACH ROW WHEN (NEW.tags <> '{}') EXECUTE FUNCTION index_tags();
CREATE TRIGGER index_changed_tags AFTER UPDATE OF tags ON jobs FOR EACH ROW EXECUTE FUNCTION index_tags();

-- Tells machines apart: an agent's id, or else a hash of an imported machine's name.
CREATE FUNCTION machine_key(agent uuid, imported_name text) RETURNS uuid LANGUAGE sql IMMUTABLE AS $$
  SELECT coalesce(agent, md5(lower(imported_name))::uuid)
$$;

-- These are on expressions so that no query of the queue can use them.
CREATE INDEX runs_by_machine ON runs (machine_key(agent_id, imported->>'machine'), job_id);
CREATE INDEX runs_by_workload ON runs (left(lower(task->>'workload'), 200), job_id);
CREATE INDEX runs_without_result ON runs (upper(state), job_id) WHERE reason <> '';

-- One word for a whole job, as in JobState.
CREATE FUNCTION job_state(job bigint) RETURNS text LANGUAGE plpgsql STABLE AS $$ BEGIN
  RETURN coalesce(
    (SELECT max(state) FROM runs WHERE job_id = job AND finished_at IS NULL),
    (SELECT 'failed' FROM runs WHERE upper(state) = 'FAILED' AND reason <> '' AND job_id = job LIMIT 1),
    (SELECT 'cancelled' FROM runs WHERE upper(state) = 'CANCELLED' AND reason <> '' AND job_id = job LIMIT 1),
    (SELECT 'succeeded' FROM runs WHERE job_id = job AND result IS NOT NULL LIMIT 1),
    'skipped');
END $$;

-- Names a workload with its parameters and its target, on one machine and device.
CREATE FUNCTION point_id(run runs) RETURNS uuid LANGUAGE sql STABLE AS $$
  SELECT md5(concat_ws(' ', machine_key(run.agent_id, run.imported->>'machine'), run.device, lower(run.task->>'workload'),
                       coalesce(run.task->'params', '{}'), run.task #> '{stopping,until}'))::uuid
$$;

-- Every point that has had a result. `history` and `check` read these two tables in place of all runs.
CREATE TABLE points (
  id            uuid PRIMARY KEY,
  workload      text NOT NULL,
  agent_id      uuid REFERENCES agents,
  imported_name text,
  device        text NOT NULL,
  params        jsonb NOT NULL
);
CREATE INDEX points_by_workload ON points (workload);

CREATE TABLE point_runs (
  point_id uuid NOT NULL,
  job_id   bigint NOT NULL,
  run_id   bigint NOT NULL,
  PRIMARY KEY (point_id, job_id, run_id)
);

-- A/B runs, the other nodes of a gang and the reruns of suspects are no part of a point's history.
CREATE FUNCTION has_history(run runs) RETURNS boolean LANGUAGE sql STABLE AS $$
  SELECT run.result IS NOT NULL AND NOT run.task ? 'contest' AND greatest(run.node, (run.imported->>'node')::integer) = 0
$$;

CREATE FUNCTION index_result() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
  point uuid := point_id(NEW);
BEGIN
  IF has_history(NEW) AND NOT (SELECT confirms FROM jobs WHERE id = NEW.job_id) THEN
    INSERT INTO points VALUES (point, left(lower(NEW.task->>'workload'), 200), NEW.agent_id, NEW.imported->>'machine',
                               NEW.device, coalesce(NEW.task->'params', '{}')) ON CONFLICT DO NOTHING;
    INSERT INTO point_runs VALUES (point, NEW.job_id, NEW.id) ON CONFLICT DO NOTHING;
  END IF;
  RETURN NULL;
END $$;
-- A trigger, so that it also covers what an older server stores during a rolling upgrade.
CREATE TRIGGER index_result AFTER INSERT OR UPDATE OF result ON runs FOR EACH ROW WHEN (NEW.result IS NOT NULL)
  EXECUTE FUNCTION index_result();

INSERT INTO point_runs
SELECT point_id(runs), job_id, runs.id FROM runs JOIN jobs ON jobs.id = job_id WHERE has_history(runs) AND NOT confirms;
INSERT INTO points
SELECT point_id, left(lower(task->>'workload'), 200), agent_id, imported->>'machine', device, coalesce(task->'params', '{}')
FROM (SELECT point_id, max(run_id) AS id FROM point_runs GROUP BY point_id) newest JOIN runs USING (id);

-- The tags that `check` has found a baseline under. A prune keeps their newest jobs.
CREATE TABLE baselines (
  id         uuid PRIMARY KEY,  -- A hash of the tags.
  tags       jsonb NOT NULL,
  checked_at timestamptz NOT NULL
);

CREATE TABLE kept_files (
  run_id bigint NOT NULL REFERENCES runs,
  path   text NOT NULL,
  data   bytea NOT NULL,
  PRIMARY KEY (run_id, path)
);

-- When a client last sent it or asked for it. A prune leaves it for a day, since its job may be on its way.
ALTER TABLE blobs ADD COLUMN offered_at timestamptz;
ALTER TABLE blobs ALTER offered_at SET DEFAULT now();

-- Deleting a run, a job or a blob looks for rows that refer to it.
CREATE INDEX changes_by_before ON changes (before_run_id);
CREATE INDEX changes_by_after ON changes (after_run_id);
CREATE INDEX series_by_usual_run ON series (usual_run_id);
CREATE INDEX series_by_last_run ON series (last_run_id);
CREATE INDEX unwatched_by_run ON unwatched (run_id);
CREATE INDEX ticks_by_job ON ticks (job_id);
CREATE INDEX upload_blobs_by_blob ON upload_blobs (blob);

-- A command may have a workload name of its own, so it is known by its `command`.
CREATE OR REPLACE FUNCTION missing_permission(task jsonb, agent uuid) RETURNS text LANGUAGE sql STABLE AS $$
  SELECT needed
  FROM (VALUES (CASE WHEN task->>'workload' = 'command' THEN 'commands'
                     WHEN task->>'workload' = 'llm-serve' THEN 'endpoints'
                     WHEN task->>'workload' = 'model' OR task #>> '{params,blas}' LIKE '%/%' THEN 'models' END),
               (CASE WHEN task ? 'command' OR task #> '{contest,a}' ? 'command' THEN 'commands' END)) task (needed)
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
    AND CASE WHEN task->>'workload' IN ('command', 'model', 'llm-serve') OR task ?| '{command,contest}' OR task->'params' ? 'blas'
             THEN missing_permission(task, agent) IS NULL ELSE true END
  ORDER BY priority DESC, id LIMIT 1
$$;

CREATE TABLE webhooks (
  name         text PRIMARY KEY,
  url          text NOT NULL,
  format       text NOT NULL CHECK (format IN ('json', 'slack')),
  events       jsonb NOT NULL,
  secret       text NOT NULL,
  paused       boolean NOT NULL DEFAULT false,
  dropped      integer NOT NULL DEFAULT 0,
  delivered_at timestamptz,
  error        text NOT NULL DEFAULT ''
);

-- Messages that their receivers have not taken yet. Each is written in the transaction that notes its event.
CREATE TABLE outbox (
  id          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  webhook     text NOT NULL REFERENCES webhooks ON DELETE CASCADE,
  message_id  uuid NOT NULL DEFAULT gen_random_uuid(),
  body        text NOT NULL,
  tries       integer NOT NULL DEFAULT 0,
  created_at  timestamptz NOT NULL DEFAULT now(),
  next_try_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX outbox_of_webhook ON outbox (webhook, id);

-- The last state that webhooks were told of.
ALTER TABLE findings ADD COLUMN announced text NOT NULL DEFAULT '';
UPDATE findings SET announced = state;
CREATE INDEX findings_to_announce ON findings (id) WHERE announced <> state;

-- The last session whose loss webhooks were told of.
ALTER TABLE agents ADD COLUMN announced_session bigint NOT NULL DEFAULT 0;
UPDATE agents SET announced_session = session WHERE last_seen_at < now() - interval '1 day';

CREATE VIEW job_history AS
SELECT id AS job_id, nullif(job_name, '') AS name, nullif(note, '') AS note, tags, tags->>'branch' AS branch,
       tags->>'commit' AS commit, submitted_by, submitted_at, schedule
FROM jobs;

DO $$ BEGIN
  IF EXISTS (SELECT FROM pg_roles WHERE rolname = 'regatta_reader') THEN
    GRANT SELECT ON job_history TO regatta_reader;
  END IF;
END $$;
