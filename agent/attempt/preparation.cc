#include "agent/attempt/preparation.h"

#include <boost/asio/post.hpp>

#include "agent/attempt/container.h"
#include "agent/attempt/upload_cache.h"
#include "base/error.h"
#include "core/plan/command.h"
#include "core/types/params.h"
#include "core/types/run_state.h"

namespace regatta {
namespace {

std::vector<std::string> ImagesOf(const v1::Task& task) {
  std::vector<std::string> images;
  for (const v1::Task* each : {&task, &task.contest().a(), &task.contest().b()}) {
    if (each->params().contains(kImage)) images.push_back(Lookup(each->params(), kImage));
  }
  return images;
}

}  // namespace

bool Preparation::IsNeeded(const v1::Task& task) { return !task.upload().empty() || !ImagesOf(task).empty(); }

Preparation::Preparation(AttemptContext context, const v1::Task& task, Handlers handlers)
    : context_(std::move(context)), handlers_(std::move(handlers)), images_(ImagesOf(task)) {
  v1::Progress progress;
  progress.set_phase("download");
  handlers_.on_progress(progress);
  download_ = std::jthread([this, upload = task.upload()](const std::stop_token& stop) {
    std::string fault;
    try {
      if (!upload.empty()) UploadCache(context_.settings).Fill(upload, context_.blobs, stop);
    } catch (const std::exception& error) {
      fault = fmt::format("cannot fetch the upload: {}", error.what());
    }
    boost::asio::post(context_.io, [this, fault] {
      if (!fault.empty()) Fail(fault);
      Proceed();
    });
  });
}

void Preparation::Stop(v1::Outcome outcome) {
  if (!failure_) failure_ = std::move(outcome);
  download_.request_stop();
  if (pull_) pull_->Stop();
}

void Preparation::Fail(std::string_view message) {
  Stop(MakeOutcome(v1::RUN_STATE_FAILED, reason::kError, message));
}

void Preparation::Proceed() {
  pull_.reset();
  if (!failure_ && !images_.empty()) {
    const std::string image = images_.back();
    images_.pop_back();
    const auto on_exit = [this, image](const Exit& exit) {
      if (exit.wait_status != 0) Fail(fmt::format("cannot pull the image {}", image));
      boost::asio::post(context_.io, [this] { Proceed(); });
    };
    try {
      pull_ = std::make_unique<Child>(
          context_.io,
          Invocation{.argv = PullCommand(context_.settings, image),
                     .folder = context_.settings.state / "scratch" / "pull"},
          Child::Handlers{
              .on_output = handlers_.on_output, .on_events = [](std::string_view) {}, .on_exit = on_exit});
      return;
    } catch (const Error& error) {
      Fail(error.what());
    }
  }
  boost::asio::post(context_.io, [on_end = handlers_.on_end,
                                  outcome = failure_.value_or(MakeOutcome(v1::RUN_STATE_SUCCEEDED, "", ""))] {
    on_end(outcome);
  });
}

}  // namespace regatta
