#include "server/rentals/provider_threads.h"

#include <spdlog/spdlog.h>

namespace regatta {

void ProviderThreads::Start(std::string provider, std::function<void(const std::stop_token&)> call) {
  const std::scoped_lock lock(mutex_);
  Call& started = calls_.emplace_back();
  started.provider = std::move(provider);
  started.thread = std::jthread([&started, call = std::move(call)](const std::stop_token& stop) {
    try {
      call(stop);
    } catch (const std::exception& error) {
      spdlog::error("cannot see to the machines of {}: {}", started.provider, error.what());
    }
    started.done = true;
  });
}

std::vector<std::string> ProviderThreads::Running() {
  const std::scoped_lock lock(mutex_);
  calls_.remove_if([](const Call& call) { return call.done.load(); });
  std::vector<std::string> providers;
  providers.reserve(calls_.size());
  for (const Call& call : calls_) providers.push_back(call.provider);
  return providers;
}

}  // namespace regatta
