"""A round: work flows while the service and each agent suffer their faults side by side."""

import itertools
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from random import Random

from faults import kinds
from faults.agent import Agent
from faults.cluster import Cluster
from faults.promises import broken_promises

TRIES = 10


@contextmanager
def flowing(cluster: Cluster) -> Iterator[None]:
    over = threading.Event()
    to_any = itertools.cycle([False, True, False])

    def repeat(action: Callable[[], object], pause: float) -> None:
        while not over.wait(pause):
            action()

    with ThreadPoolExecutor() as pool:
        flows = [
            pool.submit(repeat, lambda: cluster.submit(next(to_any)), 0.8),
            pool.submit(repeat, cluster.bring_tick_forward, 1.5),
            pool.submit(repeat, cluster.note_spools, 0.01),
        ]
        try:
            yield
        finally:
            over.set()
            # A flow that has died leaves the faults nothing to break, so its error is the cause of theirs.
            for flow in flows:
                flow.result()


def inflict(cluster: Cluster, agent: Agent, faults: list[kinds.Fault], seed: str) -> Counter[str]:
    """One after another, each while the agent is at work. A fault that finds nothing is tried again."""
    random = Random(f"{seed}-{agent.name}")
    for fault in faults:
        for _ in range(TRIES):
            time.sleep(random.uniform(0, 0.3))
            if kinds.soon(agent.at_work) and fault(cluster, agent, random):
                break
        else:
            log = "".join((agent.folder / "log").read_text().splitlines(keepends=True)[-15:])
            raise TimeoutError(
                f"{fault.__name__} found nothing to break on {agent.name}, whose exit status is "
                f"{agent.process.poll()} and whose processes are {agent.offspring()}. Its log ends:\n{log}"
            )
    return Counter(fault.__name__.replace("_", " ") for fault in faults)


def play_round(cluster: Cluster, seed: str, faults_for_each_victim: int = 5) -> Counter[str]:
    """It has every kind of fault. The seed fixes their order and their sizes."""
    random = Random(seed)
    deck = kinds.OF_A_VICTIM * (len(cluster.victims) * faults_for_each_victim // len(kinds.OF_A_VICTIM))
    random.shuffle(deck)
    hands = {agent: deck[i :: len(cluster.victims)] for i, agent in enumerate(cluster.victims)}
    hands[cluster.bystanders[0]] = random.sample(kinds.OF_THE_SERVICE, len(kinds.OF_THE_SERVICE))
    hands[cluster.bystanders[1]] = [kinds.skew_clock] * 2
    with flowing(cluster), ThreadPoolExecutor(len(hands)) as pool:
        return sum(pool.map(lambda agent: inflict(cluster, agent, hands[agent], seed), hands), Counter())


def give_up_leases_for_good(cluster: Cluster, fault: kinds.Fault) -> list[str]:
    """Ruins the cluster. No lost attempt can be resumed from now on, and each victim suffers the fault."""
    cluster.sql("""
        CREATE OR REPLACE FUNCTION witness.rename() RETURNS trigger LANGUAGE plpgsql
        AS $$ BEGIN NEW.reason = 'given-up'; RETURN NEW; END $$;
        DROP TRIGGER IF EXISTS rename ON attempts;
        CREATE TRIGGER rename BEFORE UPDATE ON attempts FOR EACH ROW
        WHEN (NEW.reason = 'agent-lost') EXECUTE FUNCTION witness.rename()""")
    with flowing(cluster), ThreadPoolExecutor(len(cluster.victims)) as pool:
        list(pool.map(lambda agent: inflict(cluster, agent, [fault], ""), cluster.victims))
    return broken_promises(cluster)


def without_resuming(cluster: Cluster) -> list[str]:
    """Returns what the checker says when results that come after a long cut are refused."""
    return give_up_leases_for_good(cluster, kinds.cut_network_for_long)


def without_fence(cluster: Cluster) -> list[str]:
    """Returns what the checker says when agents that wake too late are believed."""
    cluster.sql("""
        CREATE OR REPLACE FUNCTION is_current(run runs, attempt integer, agent uuid) RETURNS boolean
        LANGUAGE sql IMMUTABLE AS 'SELECT true'""")
    return give_up_leases_for_good(cluster, kinds.freeze_agent)
