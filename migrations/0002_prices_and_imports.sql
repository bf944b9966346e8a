CREATE TABLE prices (
  -- An agent's name or an instance type.
  subject      text NOT NULL CHECK (subject <> ''),
  plan         text NOT NULL CHECK (plan IN ('on-demand', 'reserved', 'spot')),
  -- From when it holds. Older prices stay, as a record.
  date         date NOT NULL,
  usd_per_hour double precision NOT NULL CHECK (usd_per_hour >= 0 AND usd_per_hour < 'infinity'),
  source       text NOT NULL
);

CREATE UNIQUE INDEX prices_once ON prices (lower(subject), plan, date);

-- A start for the machines of the built-in study suites. Each is dated by the year of the study that used it.
INSERT INTO prices VALUES
  ('p3.2xlarge',   'on-demand', '2018-01-01',  3.06, 'AWS list price in 2018'),
  ('p3.8xlarge',   'on-demand', '2018-01-01', 12.24, 'AWS list price in 2018'),
  ('p3.8xlarge',   'reserved',  '2018-01-01',  8.40, 'RiseML''s TPU study, 2018'),
  ('p3.16xlarge',  'on-demand', '2018-01-01', 24.48, 'AWS list price in 2018'),
  ('v2-8',         'on-demand', '2018-01-01',  6.70, 'RiseML''s TPU study, 2018'),
  ('p4d.24xlarge', 'on-demand', '2022-01-01', 32.77, 'Roboflow''s Gaudi study, 2022'),
  ('dl1.24xlarge', 'on-demand', '2022-01-01', 13.11, 'Roboflow''s Gaudi study, 2022');

ALTER TABLE jobs
  -- It travels with an export, so the copies of a job share it.
  ADD COLUMN uuid uuid NOT NULL DEFAULT gen_random_uuid(),
  -- For an imported job, the SHA-256 of what its runs found.
  ADD COLUMN import_hash bytea UNIQUE;

CREATE INDEX jobs_by_uuid ON jobs (uuid);

ALTER TABLE runs
  -- The fields of an imported Run that would otherwise come from agents and attempts.
  ADD COLUMN imported jsonb,
  ADD CONSTRAINT imported_when_final CHECK (imported IS NULL OR (agent_id IS NULL AND finished_at IS NOT NULL));
