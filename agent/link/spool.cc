#include "agent/link/spool.h"

#include <fcntl.h>
#include <spdlog/spdlog.h>

#include "base/digest.h"
#include "core/types/limits.h"
#include "core/types/run_state.h"
#include "system/files.h"

namespace regatta {
namespace {

// Protobuf would parse a report with a damaged number, so the file starts with a checksum.
std::string WithChecksum(const std::string& body) { return Sha256(body) + "\n" + body; }

}  // namespace

Spool::Spool(std::filesystem::path folder) : folder_(std::move(folder)) {
  std::error_code ignored;  // Saving says so if it fails.
  std::filesystem::create_directories(folder_, ignored);
}

std::optional<Spool::Report> Spool::Recover() {
  const std::optional<std::string> bytes = ReadFile(folder_ / "report");
  if (!bytes) return std::nullopt;
  Report report;
  const std::string body = bytes->substr(bytes->find('\n') + 1);
  if (*bytes != WithChecksum(body) || !report.ParseFromString(body)) {
    spdlog::warn("{} is damaged; the server will run its attempt again", (folder_ / "report").string());
    Clear();
    return std::nullopt;
  }
  on_disk_ = log_size_ = ReadFile(folder_ / "log").value_or("").size();
  return report;
}

void Spool::Begin(const v1::AttemptId& attempt) {
  Clear();
  Report lost;
  *lost.mutable_attempt() = attempt;
  *lost.mutable_outcome() = MakeOutcome(v1::RUN_STATE_QUEUED, reason::kAgentLost, "");
  Save(lost);
}

void Spool::AppendLog(std::string_view bytes) {
  const std::size_t room = beyond_head_ > 0 ? 0 : limits::kLogHeadBytes - log_size_;
  WriteLog(bytes.substr(0, room));
  if (bytes.size() <= room) return;
  beyond_head_ += bytes.size() - room;
  tail_ += bytes.substr(room);
  tail_.erase(0, tail_.size() - std::min(tail_.size(), limits::kLogTailBytes));
}

void Spool::Finish(const Report& report) {
  if (beyond_head_ > tail_.size()) {
    WriteLog(fmt::format("\n[regatta dropped {} bytes here]\n", beyond_head_ - tail_.size()));
  }
  WriteLog(tail_);
  Save(report);
}

void Spool::Clear() {
  std::error_code ignored;
  std::filesystem::remove(folder_ / "report", ignored);
  std::filesystem::remove(folder_ / "log", ignored);
  log_ = {};
  on_disk_ = log_size_ = 0;
  in_memory_.clear();
  tail_.clear();
  beyond_head_ = 0;
}

std::string Spool::ReadLog(std::int64_t offset, std::size_t limit) const {
  const auto start = static_cast<std::size_t>(offset);
  if (start >= on_disk_) return in_memory_.substr(std::min(start - on_disk_, in_memory_.size()), limit);
  return ReadFile(folder_ / "log", std::min(limit, on_disk_ - start), offset).value_or("");
}

void Spool::Save(const Report& report) const {
  try {
    ReplaceFile(folder_ / "report", WithChecksum(report.SerializeAsString()));
  } catch (const Error& error) {
    spdlog::warn("run {} is only in memory: {}", report.attempt().run_id(), error.what());
  }
}

void Spool::WriteLog(std::string_view bytes) {
  if (bytes.empty()) return;
  log_size_ += bytes.size();
  if (in_memory_.empty()) {
    try {
      if (log_.get() < 0) log_ = Open(folder_ / "log", O_WRONLY | O_CREAT | O_TRUNC);
      WriteAll(log_, bytes);
      on_disk_ = log_size_;
      return;
    } catch (const Error& error) {
      spdlog::warn("the rest of the log is only in memory: {}", error.what());
    }
  }
  in_memory_ += bytes;
}

}  // namespace regatta
