"""The Python host with a stand-in for CUDA graphs: recording runs nothing, and a replay calls the work."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(sys.argv[1]).parent))
import regatta_host

graphs = []


def record(work, argument):
    graphs.append(lambda: work(argument))
    return len(graphs) - 1


def prepare(_, host):
    host.record = regatta_host.callback(record, regatta_host.Record)
    host.replay = regatta_host.callback(lambda number: graphs[number](), regatta_host.Replay)


regatta_host.Backend.prepare = prepare
sys.exit(regatta_host.main(*sys.argv[1:]))
