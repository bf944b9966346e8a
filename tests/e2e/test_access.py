"""Who may do what."""

import json
import stat
import subprocess
from pathlib import Path

import pytest
from fleet import ENDLESS, QUICK, descendants, grpc, wait_for

VIEWERS = {"viewer", "submitter", "coder", "renter", "admin"}
SUBMITTERS = VIEWERS - {"viewer"}
ANYBODY = VIEWERS | {"invitation", "agent"}
COMMAND = {"benchmarks": [{"workload": "Command", "command": {"argv": ["true"]}}]}
RENTED = {"rent": {"machines": [{"provider": "none", "type": "none"}]}}

# Each call, a request for it, and the callers that get past the door with that.
CALLS = [
    ("AccessService/CreateSignInCode", {}, VIEWERS),
    ("AccessService/CreateToken", {}, {"admin"}),
    ("AccessService/GetCaller", {}, ANYBODY),
    ("AccessService/ListAudit", {}, {"admin"}),
    ("AccessService/ListTokens", {}, {"admin"}),
    ("AccessService/RedeemToken", {"identity": "x"}, ANYBODY),
    ("AccessService/RevokeToken", {"id": 999}, {"admin"}),
    ("AgentService/Connect", {"ready": {}}, {"agent"}),
    ("FileService/CreateUpload", {}, {"coder"}),
    ("FileService/GetBlob", {}, {"agent"}),
    ("FileService/GetKeptFile", {}, VIEWERS),
    ("FileService/ListKeptFiles", {}, VIEWERS),
    ("FileService/PutBlobs", {}, {"coder"}),
    ("FindingService/AcceptFinding", {}, SUBMITTERS),
    ("FindingService/ExplainFinding", {}, VIEWERS),
    ("FindingService/ListFindings", {}, VIEWERS),
    ("FleetService/GetStatus", {}, VIEWERS),
    ("FleetService/ListAgents", {}, VIEWERS),
    ("FleetService/ListWorkloads", {}, VIEWERS),
    ("FleetService/RemoveAgent", {}, {"admin"}),
    ("FleetService/SetDrained", {}, {"admin"}),
    ("HousekeepingService/DeleteJob", {}, SUBMITTERS),
    ("HousekeepingService/PlanPrune", {}, {"admin"}),
    ("HousekeepingService/PruneJobs", {}, {"admin"}),
    ("HousekeepingService/PruneUploads", {}, {"admin"}),
    ("JobService/AnnotateJob", {}, SUBMITTERS),
    ("JobService/CancelJob", {}, SUBMITTERS),
    ("JobService/FindJob", {}, VIEWERS),
    ("JobService/GetJob", {}, VIEWERS),
    ("JobService/GetSteps", {}, VIEWERS),
    ("JobService/GetTelemetry", {}, VIEWERS),
    ("JobService/ListJobs", {}, VIEWERS),
    ("JobService/ListRuns", {}, VIEWERS),
    ("JobService/PlanJob", {}, VIEWERS),
    ("JobService/ReadLog", {}, VIEWERS),
    ("JobService/SubmitJob", {}, SUBMITTERS),
    ("JobService/SubmitJob", {"spec": COMMAND}, {"coder"}),
    ("JobService/SubmitJob", {"spec": {"benchmarks": [{"workload": "model"}]}}, {"coder"}),
    ("JobService/SubmitJob", {"spec": RENTED}, {"renter"}),
    ("RentalService/EndRental", {"id": 999}, SUBMITTERS),
    ("RentalService/GetAgentArchive", {}, set()),
    ("RentalService/ListProviders", {}, VIEWERS),
    ("RentalService/ListRentals", {}, VIEWERS),
    ("RentalService/PauseProvider", {}, {"admin"}),
    ("RentalService/PlanRentals", {"spec": RENTED}, VIEWERS),
    ("RentalService/RemoveProvider", {}, {"admin"}),
    ("RentalService/ReportSetup", {}, set()),
    ("RentalService/SetProvider", {}, {"admin"}),
    ("ResultService/Advise", {}, VIEWERS),
    ("ResultService/CheckJob", {}, VIEWERS),
    ("ResultService/Compare", {}, VIEWERS),
    ("ResultService/GetHistory", {}, VIEWERS),
    ("ResultService/Import", {}, SUBMITTERS),
    ("ResultService/StageImport", {}, SUBMITTERS),
    ("ResultService/ListPrices", {}, VIEWERS),
    ("ResultService/SetPrices", {}, {"admin"}),
    ("ScheduleService/ListSchedules", {}, VIEWERS),
    ("ScheduleService/PauseSchedule", {}, SUBMITTERS),
    ("ScheduleService/RemoveSchedule", {}, SUBMITTERS),
    ("ScheduleService/SetSchedules", {}, SUBMITTERS),
    ("ScheduleService/SetSchedules", {"schedules": [{"spec": COMMAND}]}, {"coder"}),
    ("ScheduleService/SetSchedules", {"schedules": [{"spec": RENTED}]}, {"renter"}),
    ("ScheduleService/TriggerSchedule", {}, SUBMITTERS),
    ("WebhookService/AddWebhook", {}, {"admin"}),
    ("WebhookService/ListWebhooks", {}, {"admin"}),
    ("WebhookService/PauseWebhook", {}, {"admin"}),
    ("WebhookService/RemoveWebhook", {}, {"admin"}),
    ("WebhookService/TestWebhook", {}, {"admin"}),
]


@pytest.fixture(scope="module")
def server(trusting):
    return trusting.json("status")["server"]


def enrol(fleet, server, identity):
    """Returns an agent's own secret, and its id."""
    _, traded = grpc(
        server, "regatta.v1.AccessService/RedeemToken", fleet.token("agent"), identity=identity, name=identity
    )
    return traded["secret"], traded["credential"]["agent_id"]


@pytest.fixture(scope="module")
def callers(trusting, server):
    valid = {role: trusting.token(role) for role in ("viewer", "submitter", "admin")}
    valid |= {"coder": trusting.token("submitter", "--allow-code"), "invitation": trusting.token("agent")}
    valid["renter"] = trusting.token("submitter", "--allow-rent")
    valid["agent"] = enrol(trusting, server, "table")[0]
    revoked = trusting.json("token", "create", "--role", "admin", "--allow-code")
    trusting.cli("token", "revoke", revoked["id"])
    spent = trusting.token("admin", "--allow-code")
    grpc(server, "regatta.v1.AccessService/RedeemToken", spent)
    expired = trusting.token("admin", "--allow-code", "--ttl", "1ms")
    return valid, {
        "none": None,
        "made up": "0" * 64,
        "expired": expired,
        "revoked": revoked["token"],
        "spent": spent,
    }


def test_the_table_has_every_call_that_the_server_has(server):
    def listed(*words):
        return subprocess.run(
            ["grpcurl", "-plaintext", server, "list", *words], capture_output=True, text=True, check=True
        ).stdout.split()

    methods = {
        method for service in listed() if not service.startswith("grpc.") for method in listed(service)
    }
    assert methods == {"regatta.v1." + call.replace("/", ".") for call, _, _ in CALLS}


@pytest.mark.parametrize(("call", "body", "allowed"), CALLS, ids=[call for call, _, _ in CALLS])
def test_each_call_lets_in_only_those_that_it_is_for(server, callers, call, body, allowed):
    valid, invalid = callers
    found = {
        name: grpc(server, f"regatta.v1.{call}", token, **body)[0]
        for name, token in (valid | invalid).items()
    }
    assert {name for name, status in found.items() if status == "UNKNOWN_CALLER"} == set(invalid)
    assert {name for name, status in found.items() if status == "FORBIDDEN"} == set(valid) - allowed


def test_a_login_outlasts_its_token_and_leaves_a_trail(trusting, tmp_path):
    token = trusting.token("submitter", "--name", "ci")
    others = trusting.submit("gemm", "device=mps")
    ci = type(trusting)(tmp_path)
    ci.cli("login", token)
    assert "is spent" in ci.cli("login", token, status=3).stderr
    assert ci.json("run", *QUICK)["submitted_by"] == "ci"
    assert "--allow-code" in ci.cli("run", "command", "--", "true", status=3).stderr
    assert "an admin's" in ci.cli("cancel", others, status=3).stderr
    kept = (tmp_path / "login.token").read_text()
    ci.cli("logout")
    assert "is revoked" in ci.cli("jobs", token=kept, status=3).stderr
    trail = [entry["action"] for entry in trusting.json("audit")["audit"] if entry["actor"] == "ci"]
    assert trail == ["revoke-token", "denied", "denied", "submit", "login"]


def test_a_secret_is_in_no_table_log_or_process_and_its_files_are_private(trusting):
    token = trusting.token("agent", "--uses", "2")
    with (trusting.home / "discreet.log").open("w") as log:
        options = ("--name", "discreet", "--state", trusting.home / "discreet", "--allow", "commands")
        agent = trusting.spawn("regatta-agent", "join", token, *options, token=token, stderr=log)
    wait_for(lambda: "discreet" in trusting.online())
    job = trusting.json("run", "command", "--on", "name=discreet", "--", "env")["job"]
    files = [
        trusting.home / name for name in ("owner.token", "discreet/credential", "discreet/identity", "pgpass")
    ]
    assert {stat.S_IMODE(file.stat().st_mode) for file in files} == {0o600}

    dump = subprocess.run(
        ["pg_dump", trusting.json("status")["database_url"]], capture_output=True, text=True, check=True
    ).stdout
    seen = [
        *trusting.home.glob("**/*.log"),
        Path(f"/proc/{agent.pid}/cmdline"),
        Path(f"/proc/{agent.pid}/environ"),
    ]
    everything = dump + trusting.cli("logs", job).stdout + "".join(file.read_text() for file in seen)
    for secret in [token, *(file.read_text() for file in files[:3])]:
        assert secret.strip()[-64:] not in everything
    trusting.cli("agents", "remove", "discreet")
    assert agent.wait(30) == 3


def test_the_database_takes_nobody_without_its_password(trusting):
    url = trusting.json("status")["database_url"].split("?")[0]
    assert (
        "no password supplied"
        in subprocess.run(["psql", "-w", url, "-c", ""], capture_output=True, text=True).stderr
    )


def test_revoking_a_credential_cuts_its_stream_and_stops_its_run(trusting):
    agent = trusting.start_agent("doomed", token=trusting.token("agent"))
    job = trusting.submit(*ENDLESS, "--on", "name=doomed")
    trusting.await_phase(job)
    (runner,) = list(descendants(agent.pid))[1:]
    (credential,) = [
        each["id"] for each in trusting.json("token", "list")["tokens"] if each["name"] == "doomed"
    ]
    trusting.cli("token", "revoke", credential)
    assert agent.wait(30) == 3
    assert not Path(f"/proc/{runner}").exists()
    trusting.cli("cancel", job)
    # With a new token it is the same machine again.
    trusting.start_agent("doomed", token=trusting.token("agent")).terminate()


def test_an_agent_reaches_no_others_identity_name_attempt_or_files(trusting, server, tmp_path):
    (tmp_path / "file").write_text("private")
    job = trusting.submit("command", "--on", "name=one", "--upload", tmp_path, "--", "sleep", "600")
    run = wait_for(lambda: [run for run in trusting.runs(job) if run["state"] == "running"])[0]
    attempt = {"run_id": run["id"], "number": 1}
    secret, own_id = enrol(trusting, server, "rogue")

    def connect(identity, name, *more):
        hello = {"hello": {"agent": {"id": identity, "name": name, "labels": {"name": name}}}}
        command = [
            "grpcurl",
            "-plaintext",
            "-H",
            f"authorization: Bearer {secret}",
            "-d",
            "@",
            server,
            "regatta.v1.AgentService/Connect",
        ]
        return subprocess.run(
            command, input="".join(map(json.dumps, [hello, *more])), capture_output=True, text=True
        ).stderr

    victim = trusting.json("agents", "--on", "name=one")["agents"][0]["id"]
    assert "another agent's" in connect(victim, "rogue")
    assert "already has the name" in connect(own_id, "ONE")
    forged = {"attempt": attempt, "outcome": {"state": "RUN_STATE_SUCCEEDED", "result": {}}}
    assert not connect(own_id, "rogue", {"output": {"attempt": attempt, "data": "aGk="}}, {"report": forged})
    assert (trusting.runs(job)[0]["state"], trusting.cli("logs", job).stdout) == ("running", "")
    upload = trusting.sql(f"SELECT task->>'upload' FROM runs WHERE id = {run['id']}")
    assert (
        grpc(server, "regatta.v1.FileService/GetBlob", secret, attempt=attempt, name=upload)[0] == "NOT_FOUND"
    )
    trusting.cli("cancel", job)
