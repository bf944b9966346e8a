#include <fmt/format.h>
#include <grpcpp/client_context.h>

#include <array>
#include <map>
#include <set>

#include "agent/probes/probe.h"
#include "agent/probes/support/kernel_files.h"
#include "rpc/connection.h"
#include "system/home.h"
#include "tpu/metrics_service.grpc.pb.h"

namespace regatta {
namespace {

namespace fs = std::filesystem;
namespace libtpu = tpu::monitoring::runtime;

constexpr std::string_view kGoogle = "0x1ae0";
constexpr int kSilentReadsBeforeComplaint = 60;

struct Generation {
  std::string_view device;
  std::string_view subsystem;  // Empty where the device's id is enough.
  std::string_view name;
  std::int64_t gib;  // Of a chip.
};

// Google's other virtual devices share the vendor's id.
constexpr auto kGenerations = std::to_array<Generation>({{"0x0027", "0x004e", "v2", 16},
                                                         {"0x0027", "0x004f", "v3", 32},
                                                         {"0x005e", "", "v4", 32},
                                                         {"0x0063", "", "v5e", 16},
                                                         {"0x0062", "", "v5p", 95},
                                                         {"0x006f", "", "v6e", 32},
                                                         {"0x0076", "", "7x", 192}});

const Generation* GenerationOf(const fs::path& function) {
  if (ReadWord(function / "vendor") != kGoogle) return nullptr;
  const auto* found = std::ranges::find_if(kGenerations, [&](const Generation& each) {
    return ReadWord(function / "device") == each.device &&
           (each.subsystem.empty() || ReadWord(function / "subsystem_device") == each.subsystem);
  });
  return found == kGenerations.end() ? nullptr : found;
}

// One process owns a TPU, so the agent never loads libtpu. It asks the one inside the running job, on
// loopback.
class TpuProbe final : public Probe {
 public:
  explicit TpuProbe(fs::path root) : root_(std::move(root)) {}

  std::string name() const override { return "tpu"; }

  bool Discover(Inventory& inventory) override {
    std::set<std::string> chips;
    for (const fs::path& function : ListEntries(root_ / "sys/bus/pci/devices")) {
      const Generation* generation = GenerationOf(function);
      if (generation == nullptr || !chips.insert(function.stem()).second) continue;
      v1::Device& device = inventory.devices.emplace_back();
      device.set_visible_as(std::to_string(chips.size() - 1));
      device.set_name("xla:" + device.visible_as());
      device.set_id(function.stem().string());
      device.set_model(fmt::format("TPU {}", generation->name));
      device.set_memory(generation->gib << 30);
      inventory.labels["accelerator"] = "tpu";
      // The names of these generations count cores, and a chip has two.
      if (generation->name.size() == 2 && generation->name[0] == 'v')
        inventory.labels["instance"] = fmt::format("{}-{}", generation->name, 2 * chips.size());
    }
    const std::string ports = EnvironmentVariable("TPU_RUNTIME_METRICS_PORTS");
    address_ = "127.0.0.1:" + (ports.empty() ? "8431" : ports.substr(0, ports.find(',')));
    return !chips.empty();
  }

  void Read(const SamplingScope& scope, Samples& samples) override {
    if (scope.devices.empty() || !scope.devices[0].starts_with("xla:")) return;
    // A new channel is made each time, because an old one would still be backing off from before the job was
    // listening.
    if (!stub_) stub_ = libtpu::RuntimeMetricService::NewStub(DialLoopback(address_));
    Ask("tpu.runtime.tensorcore.dutycycle.percent", quantity::kUtilization, 0.01, scope.devices, samples);
    Ask("tpu.runtime.hbm.memory.usage.bytes", quantity::kMemory, 1, scope.devices, samples);
    silent_reads_ = samples.empty() ? silent_reads_ + 1 : 0;
    if (samples.empty()) stub_.reset();
    if (silent_reads_ == kSilentReadsBeforeComplaint) {
      ReportProblem("the job serves no TPU metrics at " + address_,
                    "Frameworks from before 2024 have no such service.");
    }
  }

  std::chrono::milliseconds Interval(const SamplingScope& scope) const override {
    return std::chrono::seconds(scope.busy() ? 1 : 60);
  }

 private:
  // The job numbers only what it sees. Memory comes for each core, and a chip's cores are neighbours.
  void Ask(const char* metric, const Quantity& what, double scale, const std::vector<std::string>& chips,
           Samples& samples) {
    libtpu::Question question;
    question.set_metric(metric);
    libtpu::Answer answer;
    grpc::ClientContext context;
    context.set_deadline(std::chrono::system_clock::now() + std::chrono::seconds(1));
    if (!stub_->GetRuntimeMetric(&context, question, &answer).ok()) return;
    std::map<std::int64_t, double> values;
    for (const auto& point : answer.metric().points()) {
      const auto& gauge = point.gauge();
      if (gauge.has_real() || gauge.has_whole())
        values[point.key().value().device()] =
            gauge.has_real() ? gauge.real() : static_cast<double>(gauge.whole());
    }
    const std::size_t per_chip = values.size() / chips.size();
    if (per_chip == 0 || values.size() % chips.size() != 0) return;
    auto value = values.begin();
    for (const std::string& chip : chips) {
      double sum = 0;
      for (std::size_t i = 0; i < per_chip; ++i) sum += (value++)->second;
      samples.push_back(
          {chip, what, sum * scale / (what.unit == "bytes" ? 1 : static_cast<double>(per_chip))});
    }
  }

  fs::path root_;
  std::string address_;
  std::unique_ptr<libtpu::RuntimeMetricService::Stub> stub_;
  int silent_reads_ = 0;
};

std::unique_ptr<Probe> MakeTpuProbe(const ProbeOptions& options) {
  return std::make_unique<TpuProbe>(options.root);
}

const Registration<ProbeKind> kTpuProbe({.order = 80, .make = MakeTpuProbe});

}  // namespace
}  // namespace regatta
