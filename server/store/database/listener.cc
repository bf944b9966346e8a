#include "server/store/database/listener.h"

#include "server/store/database/connection.h"
#include "server/store/database/transaction.h"

namespace regatta::store {
namespace {

bool TakesWrites(pqxx::connection& connection) {
  return pqxx::nontransaction(connection).exec("SHOW transaction_read_only").one_field().view() == "off";
}

}  // namespace

Listener::Listener(std::string url, std::function<void(const AgentId&)> on_hint)
    : url_(std::move(url)), on_hint_(std::move(on_hint)), thread_([this] { Listen(); }) {}

Listener::~Listener() {
  stopping_ = true;
  Reconnect();
  thread_.join();
}

void Listener::Reconnect() {
  const std::scoped_lock lock(mutex_);
  if (connection_) connection_->Interrupt();
}

void Listener::Listen() {
  constexpr std::chrono::microseconds kPause = std::chrono::milliseconds(250);
  while (!stopping_) {
    try {
      const auto opened = std::make_shared<Connection>(url_);
      {
        const std::scoped_lock lock(mutex_);
        connection_ = opened;
      }
      pqxx::connection& connection = opened->link();
      connection.listen(kWorkChannel,
                        [this](const pqxx::notification& hint) { on_hint_({std::string(hint.payload)}); });
      on_hint_({});  // For whatever was missed.
      // A primary that has been replaced may keep its connections, and no hint would come from it again.
      do {
        ++answers_;
        const auto next_check = std::chrono::steady_clock::now() + std::chrono::seconds(1);
        while (!stopping_ && std::chrono::steady_clock::now() < next_check)
          connection.await_notification(0, kPause.count());
      } while (!stopping_ && TakesWrites(connection));
    } catch (const std::exception&) {
      std::this_thread::sleep_for(kPause);  // LeaseExpiry logs the outage.
    }
  }
}

}  // namespace regatta::store
