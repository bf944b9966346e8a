"""Machines that join over TLS, and leave again."""

import contextlib
import select
import socket
import socketserver
import ssl
import subprocess
import threading
import urllib.error
import urllib.request

import pytest
from fleet import BIN, ENDLESS, QUICK, Fleet, free_address, value, wait_for


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    with Fleet(tmp_path_factory.mktemp("tls"), lease="6s") as fleet:
        fleet.cli("up", "--listen", free_address())
        yield fleet


def join(fleet, token, name, *options):
    agent = fleet.spawn(
        "regatta-agent", "join", token, "--name", name, "--state", fleet.home / name, *options
    )
    wait_for(lambda: name in fleet.online())
    return agent


def refusal(fleet, token):
    agent = fleet.spawn(
        "regatta-agent", "join", token, "--state", fleet.home / "refused", stderr=subprocess.PIPE, text=True
    )
    message = agent.communicate(timeout=60)[1]
    assert agent.returncode == 3
    return message


def server(fleet, *arguments):
    return [
        BIN / "regatta-server",
        "--database-url",
        fleet.json("status")["database_url"],
        *map(str, arguments),
    ]


def output_of(command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def test_an_agent_joins_once_and_needs_no_token_after_that(fleet):
    token = fleet.token("agent")
    agent = join(fleet, token, "far")
    agent.terminate()
    assert agent.wait() == 0
    assert "is spent" in refusal(fleet, token)
    fleet.spawn("regatta-agent", "--name", "far", "--state", fleet.home / "far")
    assert fleet.run(*QUICK, "--on", "name=far")["state"] == "succeeded"


def test_a_wrong_fingerprint_is_refused_before_the_secret_is_sent(fleet):
    token = fleet.token("agent")
    start, _, secret = token.rsplit("/", 2)
    assert "does not have the token's fingerprint" in refusal(fleet, f"{start}/{'0' * 64}/{secret}")
    assert "cannot reach" in refusal(fleet, f"{start}/plain/{secret}")
    assert "beyond loopback, so it needs TLS" in refusal(fleet, f"regatta://server.invalid:1/plain/{secret}")
    join(fleet, token, "unspent").terminate()


def test_a_server_that_only_shows_the_right_ca_is_refused(fleet, tmp_path):
    (tmp_path / "ca.pem").write_text(output_of(server(fleet, "authority")))
    make_certificate(tmp_path, "DNS:regatta.internal")
    address = free_address()
    files = (
        "--tls-cert",
        tmp_path / "cert.pem",
        "--tls-key",
        tmp_path / "key.pem",
        "--tls-ca",
        tmp_path / "ca.pem",
    )
    fleet.children.append(
        subprocess.Popen(
            server(fleet, "--listen", f"tls://{address}", "--metrics-listen", free_address(), *files)
        )
    )
    viewer = fleet.token("viewer")
    wait_for(lambda: "with TLS" not in fleet.cli("jobs", "--server", address, token=viewer, status=3).stderr)
    assert "verif" in fleet.cli("jobs", "--server", address, token=viewer, status=3).stderr.lower()


def make_certificate(folder, name):
    key = ("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-noenc", "-keyout", folder / "key.pem")
    output_of(
        [
            "openssl",
            "req",
            "-x509",
            *key,
            "-subj",
            "/CN=own",
            "-addext",
            f"subjectAltName={name}",
            "-out",
            folder / "cert.pem",
        ]
    )


def test_an_operators_certificate_serves_the_api_and_the_metrics(fleet, tmp_path):
    make_certificate(tmp_path, "IP:127.0.0.1")
    web = free_address()
    own = server(fleet, "--listen", f"tls://{free_address()}", "--metrics-listen", f"tls://{web}")
    own += [
        "--tls-cert",
        tmp_path / "cert.pem",
        "--tls-key",
        tmp_path / "key.pem",
        "--tls-ca",
        tmp_path / "cert.pem",
    ]
    token = output_of([*own, "token", "--role", "viewer"]).strip()
    fleet.children.append(subprocess.Popen(own))
    secure = urllib.request.HTTPSHandler(context=ssl.create_default_context(cafile=tmp_path / "cert.pem"))
    opener = urllib.request.build_opener(secure, urllib.request.ProxyHandler({}))

    def get(path, **headers):
        with contextlib.suppress(urllib.error.URLError):
            return opener.open(urllib.request.Request(f"https://{web}{path}", headers=headers)).read()

    assert wait_for(lambda: get("/healthz")) == b"ok\n"
    assert get("/metrics") is None
    assert b"regatta_agents" in get("/metrics", Authorization=f"Bearer {token}")
    assert fleet.json("jobs", token=token) == fleet.json("jobs")


def test_an_agent_joins_through_an_http_proxy(fleet):
    tunnels = []

    class Proxy(socketserver.StreamRequestHandler):
        def handle(self):
            tunnels.append(self.rfile.readline().split()[1].decode())
            while self.rfile.readline().strip():
                pass
            with socket.create_connection(tuple(tunnels[-1].split(":"))) as far, contextlib.suppress(OSError):
                self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
                other = {far: self.request, self.request: far}
                while data := (ready := select.select(list(other), [], [])[0][0]).recv(65536):
                    other[ready].sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Proxy) as proxy:
        proxy.daemon_threads = True
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        agent = join(
            fleet, fleet.token("agent"), "proxied", "--proxy", f"http://127.0.0.1:{proxy.server_address[1]}"
        )
        assert fleet.run(*QUICK, "--on", "name=proxied")["state"] == "succeeded"
        agent.terminate()
        proxy.shutdown()
    assert tunnels == [fleet.json("status")["listen"]] * 3  # For the CA, the trade and the stream.


def test_an_ephemeral_agent_leaves_when_idle_and_its_history_stays(fleet):
    agent = join(fleet, fleet.token("agent"), "brief", "--ephemeral", "--exit-when-idle", "3s")
    job = fleet.json("run", *QUICK, "--on", "name=brief")["job"]
    assert agent.wait(30) == 0
    assert "brief" not in fleet.cli("agents").stdout + fleet.cli("token", "list").stdout
    metrics = urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
        fleet.json("status")["metrics_url"]
    )
    assert b"brief" not in metrics.read()
    assert fleet.runs(job)[0]["machine"] == "brief"


def test_a_preempted_attempt_counts_toward_spend_and_not_toward_timing(fleet):
    fleet.cli("price", "set", "spot", "3600")
    options = ("--ephemeral", "--label", "pool=spot", "--label", "instance=spot")
    agents = {name: join(fleet, fleet.token("agent"), name, *options) for name in ("spot-a", "spot-b")}
    job = fleet.submit("gemm", "n=64", "threads=1", "--duration", "2s", "--any", "--on", "pool=spot")
    agents.pop(fleet.await_phase(job)["machine"]).terminate()
    done = fleet.json("wait", job)
    (run,) = done["runs"]
    preempted, finished = run["history"]
    assert (preempted["reason"], run["machine"]) == ("agent-stopped", *agents)
    assert done["spend"] == pytest.approx(preempted["spend"] + finished["spend"])
    assert preempted["spend"] > 0
    assert value(run, "total_cost") == pytest.approx(value(run, "total_time"))
    assert value(run, "total_time") < finished["spend"]

    # Work that only a departed agent could do does not wait for ever.
    stranded = fleet.submit(*ENDLESS, "--on", "pool=spot")
    fleet.await_phase(stranded)
    agents.popitem()[1].terminate()
    assert fleet.json("wait", stranded, status=1)["runs"][0]["reason"] == "agent-departed"


def test_an_ephemeral_agent_that_vanishes_leaves_the_lists_by_itself(tmp_path):
    with Fleet(tmp_path, lease="1s") as quick:
        quick.start_agent("vanishing", "--ephemeral").kill()
        wait_for(lambda: "vanishing" not in quick.cli("agents").stdout)
