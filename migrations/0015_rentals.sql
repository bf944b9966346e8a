ALTER TABLE credentials
  ADD COLUMN may_rent boolean NOT NULL DEFAULT false CHECK (NOT may_rent OR role IN ('submitter', 'admin'));
-- `regatta up` gives a new stack's owner every permission.
UPDATE credentials SET may_rent = true
WHERE (name, role) = ('owner', 'admin') AND may_run_code AND token_id IS NULL AND expires_at IS NULL;

-- The credential that set it. A schedule that rents needs it at each tick.
ALTER TABLE schedules ADD COLUMN credential_id bigint REFERENCES credentials;

-- Every machine that is rented carries this tag, and no machine without it is ever touched.
CREATE TABLE installation (
  only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
  tag      text NOT NULL
);
INSERT INTO installation (tag) VALUES ('regatta-' || left(md5(gen_random_uuid()::text), 16));

CREATE TABLE providers (
  name       text PRIMARY KEY,
  definition jsonb NOT NULL,
  -- It is paused unless this is this_database().
  active_in  text,
  -- When a server last began to list its machines.
  listed_at  timestamptz NOT NULL DEFAULT '-infinity',
  error      text NOT NULL DEFAULT ''
);

-- Differs in every database that was restored from a dump, by whichever program. A failover keeps it.
CREATE FUNCTION this_database() RETURNS text LANGUAGE sql STABLE AS $$
  SELECT concat_ws(' ', (SELECT system_identifier FROM pg_control_system()),
                   (SELECT oid FROM pg_database WHERE datname = current_database()), to_regclass('providers')::oid)
$$;

-- The columns up to ended_at are the fields of Rental. A rental outlasts its job and its provider.
CREATE TABLE rentals (
  id             bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  job_id         bigint REFERENCES jobs ON DELETE SET NULL,
  provider       text NOT NULL,
  kind           text NOT NULL,
  type           text NOT NULL,
  machine        text NOT NULL,
  launch_name    text NOT NULL UNIQUE,
  machine_id     text NOT NULL DEFAULT '',
  state          text NOT NULL CHECK (state IN (
                   'requested', 'launching', 'queued', 'booting', 'joining', 'installing', 'checking', 'starting', 'running',
                   'ending', 'ended', 'abandoned')),
  reason         text NOT NULL,
  message        text NOT NULL,
  price          jsonb,
  budget         double precision NOT NULL CHECK (budget >= 0),
  seconds        bigint NOT NULL,
  spend          double precision NOT NULL DEFAULT 0 CHECK (spend >= 0),
  number         integer NOT NULL,
  health         text NOT NULL DEFAULT '',
  log            text NOT NULL DEFAULT '',
  overdue        boolean NOT NULL DEFAULT false,
  error          text NOT NULL DEFAULT '',
  requested_at   timestamptz NOT NULL DEFAULT now(),
  changed_at     timestamptz NOT NULL DEFAULT now(),
  launched_at    timestamptz,
  launch_over_at timestamptz,
  started_at     timestamptz,
  seen_at        timestamptz,
  deadline       timestamptz,
  stopped_at     timestamptz,
  ended_at       timestamptz,
  agent_id       uuid,
  -- Whether that agent's runs are this rental's to make, or to fail.
  holds_agent    boolean NOT NULL,
  -- A queued run without an agent, which keeps the job open until the machine has said what it can run.
  placeholder_id bigint,
  -- The one-use token that it was launched with.
  token_id       bigint REFERENCES credentials,
  -- When a server last began a call to end it.
  end_called_at  timestamptz,
  CONSTRAINT reason_when_it_ends CHECK ((state IN ('ending', 'ended', 'abandoned')) = (reason <> '')),
  CONSTRAINT ended_when_final CHECK ((state IN ('ended', 'abandoned')) = (ended_at IS NOT NULL))
);

CREATE UNIQUE INDEX rentals_holding_agent ON rentals (agent_id) WHERE holds_agent;
CREATE INDEX rentals_of_agent ON rentals (agent_id, job_id);
CREATE INDEX rentals_of_job ON rentals (job_id);
CREATE INDEX rentals_by_placeholder ON rentals (placeholder_id);
CREATE INDEX rentals_by_token ON rentals (token_id);
CREATE INDEX rentals_by_end ON rentals (provider, coalesce(ended_at, 'infinity'));
CREATE INDEX rentals_open ON rentals (id) WHERE ended_at IS NULL OR holds_agent;
