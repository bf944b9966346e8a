-- For pgbench: the least that a queue on these tables must do for a run, as two durable transactions.
-- Each client works through the queue of one agent. Job 1 has the result to store.

WITH claimed AS (
  UPDATE runs SET state = 'running', attempt = attempt + 1, lease_expires_at = now() + interval '30 seconds'
  WHERE id = (
    SELECT id FROM runs
    WHERE agent_id = (SELECT agent_id FROM pgbench_clients WHERE client = :client_id) AND state = 'queued'
    ORDER BY priority DESC, id LIMIT 1)
  RETURNING id, attempt, agent_id)
INSERT INTO attempts (run_id, number, agent_id) SELECT * FROM claimed RETURNING run_id, number \gset

WITH ended AS (UPDATE attempts SET finished_at = now() WHERE run_id = :run_id AND number = :number)
UPDATE runs SET state = 'succeeded', result = (SELECT result FROM runs WHERE id = 1), lease_expires_at = NULL, finished_at = now()
WHERE id = :run_id AND attempt = :number;
