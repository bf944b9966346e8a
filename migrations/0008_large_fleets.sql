-- What agents can run is most of their description, and a fleet has few kinds of it.
CREATE TABLE runtime_sets (
  -- A hash of the runtimes.
  name     text PRIMARY KEY,
  runtimes jsonb NOT NULL
);

ALTER TABLE agents
  ADD COLUMN runtime_set text,
  -- The server that has its newest connection.
  ADD COLUMN server uuid,
  -- Room for each heartbeat's row on the same page, which spares the indexes.
  SET (fillfactor = 50);

UPDATE agents SET runtime_set = encode(sha256(convert_to(coalesce(description->>'runtimes', '[]'), 'UTF8')), 'hex');
INSERT INTO runtime_sets SELECT DISTINCT runtime_set, coalesce(description->'runtimes', '[]') FROM agents;
UPDATE agents SET description = description - 'runtimes';

ALTER TABLE agents ALTER runtime_set SET NOT NULL, ADD FOREIGN KEY (runtime_set) REFERENCES runtime_sets;

CREATE INDEX agents_by_labels ON agents USING gin ((description->'labels') jsonb_path_ops) WITH (fastupdate = off);

-- A job's candidates are deleted once it is over.
CREATE INDEX job_candidates_of_agent ON job_candidates (agent_id);

-- The condition is not on `state`, or the planner might walk all of this index for a run of one agent.
DROP INDEX runs_unfinished;
CREATE INDEX runs_unfinished ON runs (job_id, agent_id) WHERE finished_at IS NULL;

-- The queue's indexes need cleaning as often with a long history as with none.
ALTER TABLE runs SET (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 20000);

-- The fence. An agent renews or ends a run only through this.
CREATE FUNCTION is_current(run runs, attempt integer, agent uuid) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
  SELECT run.state = 'running' AND run.attempt = is_current.attempt AND run.agent_id = agent
$$;
