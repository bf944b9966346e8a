-- Notes what the tables themselves would not show afterwards.
CREATE SCHEMA witness;

-- Changes to a run or an attempt that had already ended.
CREATE TABLE witness.rewrites (what text, run_id bigint);
-- Attempts that were lost with their lease overdue, and not because their agent came back without them.
CREATE TABLE witness.expiries (run_id bigint, number integer);
-- Each time that a schedule was set to fire.
CREATE TABLE witness.dues (at timestamptz);

CREATE FUNCTION witness.note() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  CASE TG_NAME
    WHEN 'run_rewritten' THEN INSERT INTO witness.rewrites VALUES ('run', OLD.id);
    WHEN 'attempt_rewritten' THEN INSERT INTO witness.rewrites VALUES ('attempt', OLD.run_id);
    WHEN 'attempt_lost' THEN
      INSERT INTO witness.expiries SELECT id, attempt FROM runs WHERE id = OLD.run_id AND lease_expires_at < now();
    WHEN 'schedule_due' THEN INSERT INTO witness.dues VALUES (NEW.next_at);
  END CASE;
  RETURN NULL;
END $$;

CREATE TRIGGER run_rewritten AFTER UPDATE ON runs FOR EACH ROW
WHEN (OLD.finished_at IS NOT NULL) EXECUTE FUNCTION witness.note();

CREATE TRIGGER attempt_rewritten AFTER UPDATE OF finished_at ON attempts FOR EACH ROW
-- An attempt that was given up as lost may be resumed.
WHEN (OLD.finished_at IS NOT NULL AND NOT (OLD.reason = 'agent-lost' AND NEW.finished_at IS NULL)) EXECUTE FUNCTION witness.note();

CREATE TRIGGER attempt_lost AFTER UPDATE OF reason ON attempts FOR EACH ROW
WHEN (NEW.reason = 'agent-lost') EXECUTE FUNCTION witness.note();

CREATE TRIGGER schedule_due AFTER UPDATE OF next_at ON schedules FOR EACH ROW EXECUTE FUNCTION witness.note();
