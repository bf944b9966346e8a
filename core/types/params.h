#pragma once

#include <google/protobuf/map.h>

#include <string>

namespace regatta {

// A task's parameters. Labels and environments have the same shape.
using Params = google::protobuf::Map<std::string, std::string>;

// Empty if there is none of that name.
std::string Lookup(const Params& params, const std::string& name);

// "dtype=fp32 n=768", by name.
std::string FormatParams(const Params& params);

}  // namespace regatta
