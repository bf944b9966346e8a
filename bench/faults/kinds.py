"""The faults. Each mends what it broke, and returns whether it found something to break."""

import os
import resource
import signal
import subprocess
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from random import Random

from faults.agent import RESULT_MARKER, Agent
from faults.cluster import LEASE, Cluster

Fault = Callable[[Cluster, Agent, Random], bool]

PATIENCE = 10


def soon(condition: Callable[[], object]) -> bool:
    deadline = time.monotonic() + PATIENCE
    while not (met := bool(condition())) and time.monotonic() < deadline:
        time.sleep(0.01)
    return met


def outage(random: Random) -> None:
    """As likely to be longer than a lease as shorter."""
    time.sleep(random.uniform(0.1, 0.5) if random.random() < 0.5 else LEASE + 1)


def kill_one_server(cluster: Cluster, _: Agent, random: Random) -> bool:
    cluster.kill("server") if random.random() < 0.5 else cluster.kill_second()
    outage(random)
    cluster.revive()
    return True


def kill_both_servers(cluster: Cluster, _: Agent, __: Random) -> bool:
    cluster.kill("server")
    cluster.kill_second()
    time.sleep(LEASE + 1)
    cluster.revive()
    return True


def kill_postgres(cluster: Cluster, _: Agent, random: Random) -> bool:
    cluster.kill("postgres")
    outage(random)
    cluster.revive()
    return True


def freeze_postgres(cluster: Cluster, _: Agent, __: Random) -> bool:
    postmaster = cluster.pids["postgres"]
    os.kill(postmaster, signal.SIGSTOP)
    listing = subprocess.run(["pgrep", "-P", str(postmaster)], capture_output=True, check=True).stdout
    children = [int(pid) for pid in listing.split()]
    try:
        for child in children:
            with suppress(ProcessLookupError):
                os.kill(child, signal.SIGSTOP)
        start = time.monotonic()
        while cluster.claims_health() and time.monotonic() - start < 2 * PATIENCE:
            time.sleep(0.1)
        cluster.seconds_to_unhealthy.append(time.monotonic() - start)
    finally:
        for pid in [*children, postmaster]:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGCONT)
    return True


def clone_agent(cluster: Cluster, agent: Agent, _: Random) -> bool:
    folder = cluster.home / f"copy-{uuid.uuid4()}"
    soon(lambda: cluster.sql(f"SELECT 1 FROM agents WHERE name = '{agent.name}' AND online_until > now()"))
    clone = Agent(folder, cluster.servers, agent.token, copy_of=agent)
    refused = soon(lambda: "state folder was copied" in (folder / "log").read_text())
    clone.kill()
    clone.proxy.close()
    return refused


def lose_the_answer_to_a_submission(cluster: Cluster, _: Agent, __: Random) -> bool:
    return cluster.proxy.lose_answer(b"SubmitJob", PATIENCE)


def lose_the_answer_to_a_result(_: Cluster, agent: Agent, __: Random) -> bool:
    return agent.proxy.lose_answer(RESULT_MARKER, PATIENCE)


def kill_agent(_: Cluster, agent: Agent, random: Random) -> bool:
    agent.kill()
    outage(random)
    agent.start()
    return True


def kill_runner(cluster: Cluster, agent: Agent, _: Random) -> bool:
    if not (runner := agent.runner()):
        return False
    try:
        os.kill(runner, signal.SIGKILL)
    except ProcessLookupError:
        return False
    cluster.killed_runners += 1
    return True


def freeze_agent(_: Cluster, agent: Agent, __: Random) -> bool:
    agent.process.send_signal(signal.SIGSTOP)
    time.sleep(LEASE + 1)
    agent.process.send_signal(signal.SIGCONT)
    return True


def cut_connection(_: Cluster, agent: Agent, __: Random) -> bool:
    return agent.proxy.cut()


def cut_network_for_long(_: Cluster, agent: Agent, __: Random) -> bool:
    """Its run ends during the cut, and its lease runs out."""
    agent.proxy.flowing.clear()
    had_connection = agent.proxy.cut()
    time.sleep(LEASE + 2)
    agent.proxy.flowing.set()
    return had_connection


def half_close_connection(_: Cluster, agent: Agent, random: Random) -> bool:
    return agent.proxy.half_close(toward_server=random.random() < 0.5)


def stall_connection(_: Cluster, agent: Agent, random: Random) -> bool:
    agent.proxy.flowing.clear()
    outage(random)
    agent.proxy.flowing.set()
    return True


def kill_with_a_result_waiting(agent: Agent, meanwhile: Callable[[], object]) -> bool:
    agent.proxy.flowing.clear()
    soon(lambda: RESULT_MARKER in agent.spooled() or not agent.spooled())
    agent.kill()
    if waiting := RESULT_MARKER in agent.spooled():
        meanwhile()
    agent.proxy.cut()
    agent.proxy.flowing.set()
    agent.start()
    return waiting


def kill_agent_with_a_result(cluster: Cluster, agent: Agent, _: Random) -> bool:
    return kill_with_a_result_waiting(agent, cluster.note_spools)


def tear_spool(cluster: Cluster, agent: Agent, random: Random) -> bool:
    def tear() -> None:
        whole = agent.spooled()
        kept = random.randrange(len(whole) - 8)
        torn = whole[:kept] + random.choice([b"", random.randbytes(len(whole) - kept)])
        cluster.torn |= {whole, torn}
        agent.report.with_name("torn").write_bytes(torn)
        agent.report.with_name("torn").replace(agent.report)

    return kill_with_a_result_waiting(agent, tear)


def fill_disk(_: Cluster, agent: Agent, __: Random) -> bool:
    """A run that starts meanwhile inherits the limit, and may die of it."""
    usual = resource.prlimit(agent.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(agent.process.pid, resource.RLIMIT_FSIZE, (0, usual[1]))
    time.sleep(2)
    resource.prlimit(agent.process.pid, resource.RLIMIT_FSIZE, usual)
    return True


def make_disk_read_only(_: Cluster, agent: Agent, __: Random) -> bool:
    folders = [agent.folder / "state" / name for name in ("", "spool", "scratch")]
    for mode, seconds in [(0o500, 2), (0o700, 0)]:
        for folder in folders:
            folder.chmod(mode)
        time.sleep(seconds)
    return True


def skew_clock(_: Cluster, agent: Agent, random: Random) -> bool:
    agent.skew(random.choice([-1, 1]) * random.choice([60, 3600, 86400 * 400]))
    time.sleep(LEASE + 1)
    agent.skew(0)
    return True


OF_THE_SERVICE: list[Fault] = [
    kill_one_server,
    kill_both_servers,
    kill_postgres,
    freeze_postgres,
    clone_agent,
    lose_the_answer_to_a_submission,
]
OF_A_VICTIM: list[Fault] = [
    *(kill_agent, kill_agent_with_a_result, kill_runner, freeze_agent, tear_spool, fill_disk),
    *(cut_connection, half_close_connection, stall_connection, lose_the_answer_to_a_result),
    *(cut_network_for_long, make_disk_read_only),
]
