-- An Ownership message.
ALTER TABLE prices ADD COLUMN owned jsonb,
  DROP CONSTRAINT prices_plan_check,
  ADD CONSTRAINT prices_plan_check CHECK (plan IN ('on-demand', 'reserved', 'spot', 'owned')),
  ADD CONSTRAINT described_when_owned CHECK ((plan = 'owned') = (owned IS NOT NULL));

-- Browsers' cookies, and the codes that are traded for one. Either is good only while its credential is.
CREATE TABLE sign_ins (
  secret_hash   text PRIMARY KEY,
  credential_id bigint NOT NULL REFERENCES credentials ON DELETE CASCADE,
  is_code       boolean NOT NULL,
  expires_at    timestamptz NOT NULL
);

CREATE INDEX sign_ins_by_credential ON sign_ins (credential_id);
CREATE INDEX sign_ins_by_expiry ON sign_ins (expires_at);

-- The path of the page that a message is about. The server that sends it adds its own address.
ALTER TABLE outbox ADD COLUMN page text NOT NULL DEFAULT '';
