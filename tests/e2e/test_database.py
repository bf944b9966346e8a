"""The server on an operator's own PostgreSQL: old versions, poolers and failover."""

import contextlib
import os
import shutil
import subprocess

import pytest
from fleet import BIN, QUICK, wait_for
from namespaces import needs_namespaces, two_hosts
from postgres import Postgres, Server, needs_unprivileged, output_of, pgbouncer, running

pytestmark = needs_unprivileged
needs_pgbouncer = pytest.mark.skipif(not shutil.which("pgbouncer"), reason="PgBouncer is not installed")


@pytest.fixture(scope="module")
def postgres(tmp_path_factory):
    with Postgres(tmp_path_factory.mktemp("postgres")).create().serving() as postgres:
        yield postgres


def old_postgres(folder, version):
    programs = os.environ.get(f"REGATTA_TEST_POSTGRES_{version}")
    if not programs:
        pytest.skip(f"PostgreSQL {version} is not installed")
    return Postgres(folder / "data", programs=programs).create().serving()


def test_settings_and_passwords_may_end_in_a_newline(solo, tmp_path):
    url = solo.json("status")["database_url"].split("?")[0]
    server = Server(
        tmp_path,
        url,
        PGPASSWORD=(solo.home / "pgpass").read_text().strip().rsplit(":", 1)[1],
        REGATTA_READER_PASSWORD=" with spaces ",
        REGATTA_LEASE="30s",
    )
    server.env = {name: each + "\n" * (name.startswith(("PG", "REG"))) for name, each in server.env.items()}
    server.env["REGATTA_HOME"] = str(tmp_path)
    with server.serving():
        reader = ["psql", "-X", url.replace("regatta@", "regatta_reader@"), "-c", "TABLE latest_result"]
        subprocess.run(reader, env=os.environ | {"PGPASSWORD": " with spaces "}, check=True)
    assert "CERTIFICATE" in server.run("regatta-server", "--database-url", f" {url}\r\n", "authority").stdout


def test_postgresql_12_is_refused_by_name_and_left_untouched(tmp_path):
    with old_postgres(tmp_path, 12) as old:
        refused = Server(tmp_path, old.url).run("regatta-server")
        assert refused.returncode == 2
        assert "is PostgreSQL 12, and Regatta needs 13 or later" in refused.stderr
        assert old.sql("SELECT count(*) FROM pg_tables WHERE schemaname = 'public'") == "0"


def test_a_job_runs_on_postgresql_13(tmp_path):
    lock = {"REGATTA_HOST_LOCK": str(tmp_path / "host")}
    with old_postgres(tmp_path, 13) as old, Server(tmp_path, old.url, **lock).serving() as server:
        token = server.run("regatta", "token", "create", "--role", "agent").stdout.strip()
        with running([BIN / "regatta-agent", "join", token, "--name", "old"], env=server.env):
            wait_for(lambda: "old" in server.run("regatta", "agents").stdout)
            assert server.run("regatta", "run", *QUICK).returncode == 0
        assert old.sql("SELECT machine FROM latest_result WHERE metric = 'throughput'") == "old"


@needs_pgbouncer
@pytest.mark.parametrize("mode", ["transaction", "statement"])
@pytest.mark.parametrize(("in_turn", "sessions"), [(0, 1), (0, 3), (1, 2), (1, 3)])
def test_a_pooler_that_shares_sessions_is_refused_before_a_setting_leaks(
    postgres, tmp_path, mode, in_turn, sessions
):
    settings = {"pool_mode": mode, "server_round_robin": in_turn, "default_pool_size": sessions}
    with pgbouncer(tmp_path, postgres, **settings) as url:
        # Statements that wait for each other make it open all its sessions.
        count = f"SELECT count(*) FROM pg_stat_activity WHERE application_name = '{tmp_path.name}'"
        meet = f"""DO $$ BEGIN WHILE ({count}) < {sessions}
            LOOP PERFORM pg_stat_clear_snapshot(), pg_sleep(0.01); END LOOP; END $$"""
        named = f"{url}?application_name={tmp_path.name}"
        for each in [subprocess.Popen(["psql", "-Xq", named, "-c", meet]) for _ in range(sessions)]:
            assert each.wait(60) == 0
        refused = Server(tmp_path, url).run("regatta-server")
        assert refused.returncode == 2
        assert "pool_mode=session" in refused.stderr
        assert {output_of("psql", "-XAt", url, "-c", "SHOW enable_seqscan") for _ in range(sessions)} == {
            "on"
        }


@needs_pgbouncer
def test_a_pooler_in_session_mode_works_over_tls(postgres, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "cert.pem"
    request = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-noenc", "-subj", "/CN=pooler.example"]
    output_of(*request, "-keyout", key, "-out", certificate)
    tls = {"client_tls_sslmode": "allow", "client_tls_key_file": key, "client_tls_cert_file": certificate}
    with pgbouncer(tmp_path, postgres, pool_mode="session", **tls) as url:
        # By its name it is on another host, and its own connection to PostgreSQL has no TLS.
        url = url.replace("127.0.0.1", "pooler.example") + "?hostaddr=127.0.0.1"
        assert "without TLS" in Server(tmp_path, url).run("regatta-server").stderr
        with Server(tmp_path, f"{url}&sslmode=verify-full&sslrootcert={certificate}").serving():
            wait_for(postgres.has_listener)
            assert postgres.sql("SELECT count(*) FROM prices WHERE subject = 'first'") == "1"


def test_a_server_follows_a_failover_and_passes_over_a_standby(tmp_path):
    with contextlib.ExitStack() as stack:
        old = stack.enter_context(Postgres(tmp_path / "old").create().serving())
        new = stack.enter_context(Postgres(tmp_path / "new").follow(old).serving())
        url = f"postgresql://regatta@127.0.0.1:{new.port},127.0.0.1:{old.port}/postgres"
        server = stack.enter_context(Server(tmp_path, url).serving())
        wait_for(old.has_listener)

        # The old primary keeps its connections, and takes no more writes.
        old.sql("ALTER SYSTEM SET default_transaction_read_only = on")
        old.sql("SELECT pg_reload_conf()")
        wait_for(lambda: new.sql("SELECT count(*) FROM prices WHERE subject = 'first'") == "1")
        wait_for(lambda: not server.writes("between"))
        assert server.run("regatta", "price", "set", "between", "1").returncode == 3  # Worth another try.
        new.sql("SELECT pg_promote()")

        assert server.writes("after")
        assert new.sql("SELECT count(*) FROM prices WHERE subject = 'after'") == "1"
        wait_for(lambda: new.has_listener() and old.clients() == 0)


@needs_namespaces
def test_a_server_gives_up_on_a_database_that_vanishes_without_a_word(tmp_path):
    with two_hosts() as (near, far), contextlib.ExitStack() as stack:
        # One PostgreSQL with two addresses is both the primary and its successor.
        first_address = ("192.0.2.3/24", "dev", "wire")
        output_of(*far, "ip", "address", "add", *first_address)
        postgres = Postgres(tmp_path / "data", host=far).create()
        (postgres.folder / "pg_hba.conf").write_text("host all all all trust\n")
        stack.enter_context(postgres.serving(listen="0.0.0.0"))
        url = f"host=192.0.2.3,192.0.2.2 port={postgres.port} user=regatta dbname=postgres sslmode=disable"
        server = stack.enter_context(Server(tmp_path, url, host=near).serving())
        wait_for(postgres.has_listener)

        # From here its packets are dropped, so the server is not told that its sessions have ended.
        output_of(*far, "ip", "address", "delete", *first_address)
        postgres.sql("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE client_addr = '192.0.2.1'")
        output_of(*near, "ip", "route", "add", "unreachable", "192.0.2.3")
        wait_for(lambda: not postgres.has_listener())

        wait_for(lambda: server.writes("after"))
        wait_for(postgres.has_listener)
