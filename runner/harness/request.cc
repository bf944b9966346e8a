#include "runner/harness/request.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "runner/harness/failure.h"

namespace regatta::runner {
namespace {

double ParseNumber(const std::string& name, const std::string& text) {
  char* end = nullptr;
  const double number = std::strtod(text.c_str(), &end);
  if (text.empty() || *end != '\0' || !std::isfinite(number)) {
    throw Failure(kBadInput, name, " takes a number, not '", text, "'");
  }
  return number;
}

Target ParseTarget(const std::string& text) {
  const std::size_t start = text.find_first_of("<>");
  if (start == std::string::npos) throw Failure(kBadInput, "bad target '", text, "'");
  const std::size_t length = text[start + 1] == '=' ? 2 : 1;
  return {.metric = text.substr(0, start),
          .comparison = text.substr(start, length),
          .value = ParseNumber("--until", text.substr(start + length))};
}

bool Takes(const Parameter& parameter, const std::string& value) {
  if (std::ranges::count(parameter.choices, value) > 0) return true;
  if (parameter.type != Parameter::Type::kInteger && parameter.type != Parameter::Type::kNumber) {
    return parameter.type != Parameter::Type::kChoice;
  }
  const double number = ParseNumber(parameter.name, value);
  return number >= parameter.minimum.value_or(number) && number <= parameter.maximum.value_or(number) &&
         (parameter.type == Parameter::Type::kNumber || number == std::floor(number));
}

}  // namespace

void Params::Complete(const Description& description) {
  for (const auto& [name, value] : values_) {
    const auto parameter = std::ranges::find(description.parameters, name, &Parameter::name);
    if (parameter == description.parameters.end() || !Takes(*parameter, value)) {
      throw Failure(kBadInput, description.name, " does not take ", name, "=", value);
    }
  }
  for (const Parameter& parameter : description.parameters) {
    if (parameter.default_value) values_.emplace(parameter.name, *parameter.default_value);
  }
}

const std::string& Params::Word(const std::string& name) const {
  if (!Has(name)) throw Failure(kBadInput, name, " is not set");
  return values_.at(name);
}

double Params::Number(const std::string& name) const { return ParseNumber(name, Word(name)); }

std::optional<OpenLoop> OpenLoop::Of(const Params& params) {
  if (!params.Has("rate")) return std::nullopt;
  OpenLoop load{.rate_text = params.Word("rate"), .seed = static_cast<std::uint64_t>(params.Integer("seed"))};
  if (!params.Is("rate", "max")) load.rate = params.Number("rate");
  if (params.Has("requests")) load.requests = params.Integer("requests");
  if (params.Has("max_wait")) load.max_wait = Seconds(params.Number("max_wait") / 1e3);
  try {
    if (params.Has("within")) load.limits = ParseLatencyLimits(params.Word("within"));
  } catch (const std::invalid_argument& error) {
    throw Failure(kBadInput, error.what());
  }
  if (!load.rate && load.limits.empty()) throw Failure(kBadInput, "rate=max needs limits in within");
  return load;
}

bool Target::MetBy(double score) const {
  if (score == value) return comparison.ends_with('=');
  return comparison.starts_with('>') ? score > value : score < value;
}

Request::Request(std::span<const std::string> arguments) {
  if (arguments.empty()) throw Failure(kBadInput, "name a workload");
  workload = arguments[0];
  for (const std::string& argument : arguments.subspan(1)) {
    const std::size_t equals = argument.find('=');
    if (equals == std::string::npos) throw Failure(kBadInput, "expected NAME=VALUE, not '", argument, "'");
    const std::string name = argument.substr(0, equals);
    const std::string value = argument.substr(equals + 1);
    if (name == "device") {
      device = value;
    } else if (name == "--cpus") {
      cpus = static_cast<int>(ParseNumber(name, value));
    } else if (name == "--memory") {
      memory = ParseNumber(name, value);
    } else if (name == "--cache") {
      cache = value;
    } else if (name == "--save") {
      save = value;
    } else if (name == "--turns") {
      turns = value;
    } else if (name == "--tuned-as") {
      tuned_as = value;
    } else if (name == "--part") {
      part = value;
    } else if (name == "--trial") {
      stopping.rate_only = value == "yes";
    } else if (name == "--profile") {
      profile = value == "yes";
    } else if (name == "--seconds") {
      stopping.duration = Seconds(ParseNumber(name, value));
    } else if (name == "--precision") {
      stopping.precision = ParseNumber(name, value);
    } else if (name == "--until") {
      stopping.until = ParseTarget(value);
    } else {
      params.Set(name, value);
    }
  }
}

}  // namespace regatta::runner
