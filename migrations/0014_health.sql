-- What makes two machines alike, from an agent's description.
CREATE FUNCTION hardware_of(description jsonb) RETURNS text LANGUAGE sql IMMUTABLE AS $$
  SELECT md5(jsonb_build_array(
    description #> '{labels,cpu}', description #> '{labels,cpus}', description #> '{labels,instance}',
    jsonb_path_query_array(description, '$.devices[*].model'))::text)
$$;

-- Each agent's latest health check. It outlasts the run that made it.
CREATE TABLE latest_health (
  agent_id   uuid PRIMARY KEY REFERENCES agents ON DELETE CASCADE,
  hardware   text NOT NULL,
  report     jsonb NOT NULL,  -- A HealthReport.
  verdicts   jsonb NOT NULL,  -- For each device, its latest verdict and the time of that.
  checked_at timestamptz NOT NULL
);

CREATE INDEX latest_health_by_hardware ON latest_health (hardware, checked_at);
