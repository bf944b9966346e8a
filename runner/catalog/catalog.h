#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "runner/devices/device.h"
#include "runner/harness/description.h"
#include "runner/harness/events.h"
#include "runner/harness/request.h"
#include "runner/harness/workload.h"
#include "runner/parallel/group.h"
#include "runner/tuning/strategy.h"

namespace regatta::runner {

// What a workload is set up from. It outlives the workload.
struct Context {
  const Params& params;
  const Device& device;
  const Group& group;
  Seconds budget;
  std::filesystem::path cache;  // For downloads.
  Events& events;               // For what only the workload knows, such as its data.
  std::filesystem::path save;   // Where trained weights go. Empty means nowhere.
  Strategy strategy;
};

struct CatalogEntry {
  // Its first metric is the throughput. The parameters and metrics that every workload has are added to it.
  Description description;
  std::function<std::unique_ptr<Workload>(const Context&)> set_up;
  bool has_images = false;  // Whether their layout in memory is a choice.
  // Whether `mode=tuned` takes the runner's own kernels on a CPU, without trying anything else.
  bool has_cpu_kernels = false;
  // May be null. Whether the workload calls Python with these parameters.
  bool (*needs_python)(const Params&) = nullptr;
  // Instead of `set_up`, for a workload that times and reports itself. It gets none of the harness's metrics.
  void (*measure)(const Context&, const Request&) = nullptr;
};

// A file in workloads/ adds itself with `const Registration kGemm(GemmEntry);`.
struct Registration {
  explicit Registration(CatalogEntry (*entry)()) noexcept;
};

// By name.
std::vector<CatalogEntry> Catalog();

Parameter IntegerParameter(std::string name, std::string description,
                           std::optional<std::int64_t> default_value, double minimum, double maximum);
// The words may stand in for a path, and the first is the default.
Parameter PathParameter(std::string name, std::string description, std::vector<std::string> words = {});
Parameter LearningRateParameter(std::string description, std::string default_value);
// `batch`, `dtype`, `mode` and `weights`, which every model takes, and then its own.
std::vector<Parameter> ModelParameters(std::int64_t default_batch, std::vector<Parameter> own);
// The parameters of a workload, and then those of a load: `rate`, `within`, `requests` and `max_wait`.
std::vector<Parameter> WithLoadParameters(std::vector<Parameter> own);

// `devices` and `nodes`.
std::vector<Parameter> RankParameters(std::optional<std::int64_t> default_devices = {});
// The first choice is the default.
Parameter ChoiceParameter(std::string name, std::string description, std::vector<std::string> choices);

}  // namespace regatta::runner
