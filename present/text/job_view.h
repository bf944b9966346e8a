#pragma once

#include <map>
#include <span>
#include <string>

#include "core/types/ids.h"
#include "present/text/screen.h"
#include "regatta/v1/job.pb.h"

namespace regatta {

// The ends of the logs that explain failed runs.
using LogTails = std::map<RunId, std::string>;

// "3 succeeded, 1 skipped".
std::string FormatCounts(const v1::Job::Counts& counts);

// One word for a whole job. It has `succeeded` once it is over, if no run failed or was cancelled and one has
// a result.
v1::RunState JobState(const v1::Job& job);

Tone ToneOf(v1::RunState state);

// A table for each workload, and then what went wrong and what is in doubt.
std::string RenderRuns(std::span<const v1::Run> runs, const LogTails& tails, const Screen& screen);

// Its number, name, counts, tags and note.
std::string RenderJobHeading(const v1::Job& job, const Screen& screen);

// Its runs under its heading.
std::string RenderJob(const v1::Job& job, std::span<const v1::Run> runs, const LogTails& tails,
                      const Screen& screen);

}  // namespace regatta
