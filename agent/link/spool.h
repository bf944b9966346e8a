#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "regatta/v1/agent_service.pb.h"
#include "system/descriptor.h"

namespace regatta {

// Keeps the current attempt on disk until the server has stored its outcome: its log, and what to report if
// the agent restarts. If the disk is full, the run goes on with a warning, but would not survive a restart.
class Spool {
 public:
  using Report = v1::ConnectRequest::Report;

  explicit Spool(std::filesystem::path folder);

  // The attempt that an earlier agent process left unreported, if there is one.
  std::optional<Report> Recover();

  // If the agent restarts before Finish, it reports the attempt as lost.
  void Begin(const v1::AttemptId& attempt);
  // Keeps the log's beginning and, from Finish on, its end. What lies between is counted and dropped.
  void AppendLog(std::string_view bytes);
  void Finish(const Report& report);
  void Clear();

  // Returns up to `limit` bytes of the log, or nothing at its end.
  std::string ReadLog(std::int64_t offset, std::size_t limit) const;

 private:
  void Save(const Report& report) const;
  void WriteLog(std::string_view bytes);

  std::filesystem::path folder_;
  Descriptor log_;
  std::size_t log_size_ = 0;
  std::size_t on_disk_ = 0;  // The rest of the log could not be written, and is in memory.
  std::string in_memory_;
  std::string tail_;
  std::size_t beyond_head_ = 0;
};

}  // namespace regatta
