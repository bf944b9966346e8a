#include "runner/tuning/trial_file.h"

#include <nlohmann/json.hpp>
#include <unistd.h>

#include <fstream>
#include <iostream>

#include "runner/harness/failure.h"

namespace regatta::runner {
namespace {

// A parameter may be a file's name, which need not be UTF-8.
std::string Dump(const nlohmann::json& value) {
  return value.dump(1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace

TrialFile::TrialFile(const std::filesystem::path& folder, std::string point)
    : point_(std::move(point)), path_(folder / Text(std::hex, std::hash<std::string>()(point_), ".json")) {}

std::optional<std::vector<Candidate>> TrialFile::Read() const try {
  const nlohmann::json stored = nlohmann::json::parse(std::ifstream(path_));
  std::vector<Candidate> candidates;
  for (const nlohmann::json& each : stored.at("candidates")) {
    candidates.push_back({.strategy = Strategy::Named(each.at("name")),
                          .unit = each.at("unit"),
                          .note = each.at("note"),
                          .failed = each.at("failed")});
    if (each.contains("rate")) candidates.back().rate = each["rate"].get<double>();
  }
  return candidates;
} catch (const std::exception&) {
  return std::nullopt;
}

void TrialFile::Write(const std::vector<Candidate>& candidates) const {
  nlohmann::json stored = {{"point", point_}};
  for (const auto& [strategy, rate, unit, note, failed] : candidates) {
    stored["candidates"].push_back(
        {{"name", strategy.Name()}, {"unit", unit}, {"note", note}, {"failed", failed}});
    if (rate) stored["candidates"].back()["rate"] = *rate;
  }
  std::error_code seen_when_writing;
  std::filesystem::create_directories(path_.parent_path(), seen_when_writing);
  const std::string part = Text(path_.string(), ".", getpid());
  if (!(std::ofstream(part) << Dump(stored) << '\n'
                            << std::flush) ||
      rename(part.c_str(), path_.c_str()) != 0)
    std::cerr << Text("cannot write ", path_.string(), ", so the next run will try the candidates again\n");
}

}  // namespace regatta::runner
