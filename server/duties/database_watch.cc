#include <spdlog/spdlog.h>

#include <utility>

#include "server/duties/duties.h"

namespace regatta {

Duty StartDatabaseWatch(store::Database& database, store::Listener& listener,
                        std::function<void(bool)> on_look) {
  constexpr std::chrono::milliseconds kPause{250};
  // Looks are counted instead of seconds, so that a pause of this server is not taken for one of the
  // database.
  constexpr int kLooksUntilFrozen = std::chrono::seconds(7) / kPause;
  return {"watch the database", kPause,
          [&, on_look = std::move(on_look), answers = listener.answers(), silent_looks = 0]() mutable {
            const std::int64_t now = listener.answers();
            silent_looks = std::exchange(answers, now) == now ? silent_looks + 1 : 0;
            const bool frozen = silent_looks >= kLooksUntilFrozen;
            database.SetFrozen(frozen);
            on_look(!frozen);
            if (silent_looks == kLooksUntilFrozen) spdlog::error("the database has stopped answering");
            // A new connection finds another host, if one has taken over.
            if (frozen && silent_looks % kLooksUntilFrozen == 0) listener.Reconnect();
            return false;
          }};
}

}  // namespace regatta
