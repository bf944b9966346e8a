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
  std::filesystem::create_directories(folder_);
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
  log_size_ = 0;
  tail_.clear();
  beyond_head_ = 0;
}

std::string Spool::ReadLog(std::int64_t offset, std::size_t limit) const {
  return ReadFile(folder_ / "log", limit, offset).value_or("");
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
  try {
    if (log_.get() < 0) log_ = Open(folder_ / "log", O_WRONLY | O_CREAT | O_APPEND);
    WriteAll(log_, bytes);
    log_size_ += bytes.size();
  } catch (const Error& error) {
    if (beyond_head_ == 0) spdlog::warn("the log is cut short: {}", error.what());
    beyond_head_ += bytes.size();
  }
}

}  // namespace regatta
