#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "regatta/v1/agent_service.pb.h"
#include "system/descriptor.h"

namespace regatta {

// The agent's one unsettled attempt, on disk: its log, and what to report if the agent starts afresh. A disk
// that is full costs a warning and that safety, not the run.
class Spool {
 public:
  using Report = v1::ConnectRequest::Report;

  explicit Spool(std::filesystem::path folder);

  // What the last process left unsettled.
  std::optional<Report> Recover();

  // Until Finish, the attempt is recovered as lost.
  void Begin(const v1::AttemptId& attempt);
  // Keeps the log's beginning and, from Finish on, its end. What lies between is counted and dropped.
  void AppendLog(std::string_view bytes);
  void Finish(const Report& report);
  void Clear();

  // Empty at the end.
  std::string ReadLog(std::int64_t offset, std::size_t limit) const;

 private:
  void Save(const Report& report) const;
  void WriteLog(std::string_view bytes);

  std::filesystem::path folder_;
  Descriptor log_;
  std::size_t log_size_ = 0;
  std::string tail_;
  std::size_t beyond_head_ = 0;
};

}  // namespace regatta
