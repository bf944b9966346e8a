#include "core/plan/ranks.h"

#include <absl/strings/numbers.h>

#include "core/plan/command.h"
#include "core/plan/devices.h"
#include "core/types/params.h"

namespace regatta {
int PositiveInteger(const Params& params, const std::string& name, int otherwise) {
  int number = 0;
  return absl::SimpleAtoi(Lookup(params, name), &number) && number > 0 ? number : otherwise;
}

int Nodes(const v1::Task& task) { return PositiveInteger(task.params(), "nodes", 1); }

int DevicesPerNode(const v1::Task& task) { return PositiveInteger(task.params(), "devices", 1); }

bool NeedsHost(const v1::Task& task) {
  const std::string kind = KindOf(task.device());
  const std::string mode = Lookup(task.params(), "mode");
  return UsesPyTorch(task.workload()) &&
         (Nodes(task) > 1 || DevicesPerNode(task) > 1 || kind == "xla" || kind == "hpu" || kind == "lazy" ||
          mode == "compiled" || (kind == "cuda" && mode == "graph"));
}

std::int64_t ThreadsInUse(const v1::Result& result) {
  return std::int64_t{PositiveInteger(result.environment(), "threads", 0)} *
         PositiveInteger(result.environment(), "workers", 1);
}

}  // namespace regatta
