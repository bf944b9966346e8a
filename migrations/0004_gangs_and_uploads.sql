-- Runs of a job with the same gang are the nodes of one measurement, and are leased together.
ALTER TABLE runs
  ADD COLUMN gang integer NOT NULL DEFAULT 0 CHECK (gang >= 0),
  ADD COLUMN node integer NOT NULL DEFAULT 0 CHECK (node >= 0 AND (gang > 0 OR node = 0));

CREATE UNIQUE INDEX runs_of_gang ON runs (job_id, gang, node) WHERE gang > 0;

-- The agent's next run: the highest priority, then the oldest. A gang is passed over while one of its agents is
-- away, so that the others are not kept from their own work.
CREATE FUNCTION next_run(agent uuid) RETURNS bigint LANGUAGE sql STABLE AS $$
  SELECT id FROM runs
  WHERE agent_id = agent AND state = 'queued' AND (gang = 0 OR NOT EXISTS (
    SELECT FROM runs peer JOIN agents ON agents.id = peer.agent_id
    WHERE (peer.job_id, peer.gang) = (runs.job_id, runs.gang) AND peer.gang > 0
      AND (online_until <= now() OR agents.state->>'holding_back' <> '')))
  ORDER BY priority DESC, id LIMIT 1
$$;

-- What its machine cost from its start to its end, in USD.
ALTER TABLE attempts ADD COLUMN spend double precision CHECK (spend >= 0);

CREATE TABLE blobs (
  name text PRIMARY KEY CHECK (name = encode(sha256(data), 'hex')),
  data bytea NOT NULL
);

-- Models and archives do not compress, and trying takes most of the time.
ALTER TABLE blobs ALTER COLUMN data SET STORAGE EXTERNAL;

-- An upload is named by its manifest, which is one of its blobs. It has rows here only once it is whole.
CREATE TABLE upload_blobs (
  upload text NOT NULL REFERENCES blobs,
  blob   text NOT NULL REFERENCES blobs,
  PRIMARY KEY (upload, blob)
);
