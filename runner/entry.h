#pragma once

#include "runner/devices/host.h"

extern "C" {

// The runner's whole interface, with main's arguments:
//
//   regatta-runner describe
//   regatta-runner run WORKLOAD [NAME=VALUE…] [device=KIND] [--cpus=N] [--seconds=S] [--precision=SHARE]
//                      [--until=TARGET] [--memory=BYTES] [--cache=FOLDER] [--profile=yes] [--turns=FIFO]
//                      [--save=FOLDER] [--tuned-as=STRATEGY]
//
// `mode=tuned` starts the programs in the `bin` folder beside this library: for its trials, and for the run
// itself if that needs Python. `--tuned-as` takes the place of its choice.
//
// Events go to the path in REGATTA_EVENTS or, without it, to standard output. `host` may be null. Returns 0,
// or 1 after a `failure`.
int RegattaRunnerMain(int argc, char** argv, const RegattaHost* host);
}
