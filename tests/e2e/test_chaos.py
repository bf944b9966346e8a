"""One round of `./dev bench chaos`."""

import sys

import pytest
from faults.cluster import running_cluster
from faults.promises import broken_promises
from faults.rounds import play_round, without_fence


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_the_promises_hold_through_every_kind_of_fault_and_not_without_the_fence(monkeypatch):
    monkeypatch.setenv("REGATTA_HOME", "")  # So that the cluster's own is undone afterwards.
    with running_cluster() as cluster:
        play_round(cluster, "ci")
        cluster.seconds_to_unhealthy.clear()  # That target is the benchmark's, since it depends on speed.
        assert broken_promises(cluster) == []
        assert any(line.startswith("promise 2: ended twice") for line in without_fence(cluster))
