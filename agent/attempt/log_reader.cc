#include "agent/attempt/log_reader.h"

#include <boost/asio/post.hpp>

#include <utility>

#include "core/metrics/values.h"

namespace regatta {
namespace {

constexpr std::size_t kSliceBytes = 1 << 10;
constexpr std::size_t kMostSlices = 128 << 10;

}  // namespace

LogReader::LogReader(boost::asio::io_context& io, const v1::Command& command,
                     std::function<void(v1::Progress)> on_progress)
    : io_(io), log_(command), on_progress_(std::move(on_progress)) {}

void LogReader::Add(std::string_view bytes) {
  for (std::size_t start = 0; start < bytes.size(); start += kSliceBytes)
    slices_.emplace_back(bytes.substr(start, kSliceBytes));
  while (slices_.size() > kMostSlices) {
    fell_behind_ = true;
    ParseSlice();
  }
  ParseSoon();
}

void LogReader::WhenParsed(std::function<void()> done) {
  done_ = std::move(done);
  ParseSoon();
}

v1::Result LogReader::Finish() {
  v1::Result result = log_.Finish();
  if (fell_behind_) {
    AddFlag(result, "output-bound",
            "the command printed faster than its output could be read, and had to wait",
            "Print less, or write to a file.");
  }
  return result;
}

void LogReader::ParseSlice() {
  log_.Read(slices_.front());
  slices_.pop_front();
  if (std::optional<v1::Progress> progress = log_.TakeProgress()) on_progress_(std::move(*progress));
}

void LogReader::ParseSoon() {
  if (std::exchange(*parse_is_due_, true)) return;
  boost::asio::post(io_, [this, due = std::weak_ptr(parse_is_due_)] {
    if (due.expired()) return;
    *parse_is_due_ = false;
    if (!slices_.empty()) ParseSlice();
    if (!slices_.empty()) {
      ParseSoon();
    } else if (done_) {
      std::exchange(done_, nullptr)();
    }
  });
}

}  // namespace regatta
