#include "server/store/listener.h"

#include "server/store/transaction.h"

namespace regatta::store {

Listener::Listener(std::string url, std::function<void(const AgentId&)> on_hint)
    : url_(std::move(url)), on_hint_(std::move(on_hint)), thread_([this] { Listen(); }) {}

Listener::~Listener() {
  stopping_ = true;
  thread_.join();
}

void Listener::Listen() {
  constexpr std::chrono::microseconds kPause = std::chrono::milliseconds(250);
  while (!stopping_) {
    try {
      pqxx::connection connection(url_);
      connection.listen(kWorkChannel,
                        [this](const pqxx::notification& hint) { on_hint_({std::string(hint.payload)}); });
      on_hint_({});  // For whatever was missed.
      while (!stopping_) connection.await_notification(0, kPause.count());
    } catch (const std::exception&) {
      std::this_thread::sleep_for(kPause);  // The reaper reports the outage.
    }
  }
}

}  // namespace regatta::store
