#pragma once

#include <string>

#include "present/text/screen.h"
#include "regatta/v1/run.pb.h"

namespace regatta {

// The sides of an A/B run that has a result, and its verdict in words.
std::string RenderVerdict(const v1::Run& run, const Screen& screen);

}  // namespace regatta
