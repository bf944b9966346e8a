CREATE TABLE credentials (
  id           bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  name         text NOT NULL,
  role         text NOT NULL CHECK (role IN ('viewer', 'submitter', 'admin', 'agent')),
  may_run_code boolean NOT NULL CHECK (NOT may_run_code OR role IN ('submitter', 'admin')),
  -- The SHA-256 of 256 random bits, which needs neither salt nor stretching.
  secret_hash  text NOT NULL UNIQUE,
  -- A token has uses, and what it was traded for has the token's id.
  uses_left    integer CHECK (uses_left >= 0),
  token_id     bigint REFERENCES credentials,
  agent_id     uuid,
  created_at   timestamptz NOT NULL DEFAULT now(),
  expires_at   timestamptz,
  revoked_at   timestamptz,
  CONSTRAINT token_or_traded CHECK ((uses_left IS NULL) <> (token_id IS NULL)),
  CONSTRAINT agent_when_traded CHECK ((agent_id IS NOT NULL) = (role = 'agent' AND token_id IS NOT NULL))
);

CREATE UNIQUE INDEX credentials_of_agent ON credentials (agent_id) WHERE revoked_at IS NULL;
CREATE INDEX credentials_by_revocation ON credentials (revoked_at);

CREATE TABLE audit (
  id            bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  at            timestamptz NOT NULL DEFAULT now(),
  actor         text NOT NULL,
  credential_id bigint REFERENCES credentials,
  peer          text NOT NULL,
  action        text NOT NULL,
  detail        text NOT NULL
);

-- The servers' own CA, in PEM. It is here so that they are interchangeable.
CREATE TABLE authority (
  only_row    boolean PRIMARY KEY DEFAULT true CHECK (only_row),
  certificate text NOT NULL,
  private_key text NOT NULL
);

ALTER TABLE jobs ADD COLUMN submitted_by text NOT NULL DEFAULT '';

-- An agent that has departed is in no list, and another may have its name. Its runs still name it.
ALTER TABLE agents ADD COLUMN departed_at timestamptz, DROP CONSTRAINT agents_name_key;

CREATE UNIQUE INDEX agents_by_name ON agents (lower(name)) WHERE departed_at IS NULL;
CREATE INDEX agents_by_departure ON agents (departed_at);
