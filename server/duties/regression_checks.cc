#include "server/duties/duties.h"
#include "server/store/watch/series.h"

namespace regatta {

Duty StartRegressionChecks(store::Database& database) {
  return {"judge results", std::chrono::seconds(1), [&database] { return store::JudgeResults(database); }};
}

}  // namespace regatta
