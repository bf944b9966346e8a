#include "server/duties/duties.h"
#include "server/store/watch/ticks.h"

namespace regatta {

Duty StartScheduleTicks(store::Database& database) {
  return {"fire schedules", std::chrono::seconds(1), [&database] {
            store::EnforceDeadlines(database);
            return store::FireDueSchedule(database);
          }};
}

}  // namespace regatta
