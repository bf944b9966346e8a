#pragma once

// The runner's whole interface, with main's arguments:
//
//   regatta-runner describe
//   regatta-runner run WORKLOAD [NAME=VALUE…] [device=KIND] [--cpus=N] [--seconds=S] [--precision=SHARE]
//                      [--until=TARGET] [--memory=BYTES] [--cache=FOLDER] [--profile=yes] [--turns=FIFO]
//
// Events go to the path in REGATTA_EVENTS or, without it, to standard output. Returns 0, or 1 after a
// `failure`.
extern "C" int RegattaRunnerMain(int argc, char** argv);
