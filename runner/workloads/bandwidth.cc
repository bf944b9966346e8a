#include <ATen/ATen.h>

#include "runner/catalog/catalog.h"
#include "runner/harness/failure.h"

namespace regatta::runner {
namespace {

constexpr double kTriadFactor = 3;

class Bandwidth final : public Workload {
 public:
  explicit Bandwidth(const Context& context) {
    const std::string& op = context.params.Word("op");
    const c10::Device device = context.device.torch();
    const bool transfer = op == "to-device" || op == "to-host";
    if (transfer && device.is_cpu())
      throw Failure(kUnsupported, "a CPU is the host, so there is no ", op, " to measure");
    if (op != "triad" && context.device.defers())
      throw Failure(kUnsupported, "a ", device,
                    " device may copy by renaming, so it takes only op=triad and op=read");
    const std::int64_t elements = (context.params.Integer("mib") << 20) / std::int64_t{sizeof(float)};
    const auto array = [&](bool on_host) {
      const at::Tensor values = at::rand({elements});
      if (!on_host) return values.to(device);
      return device.is_cuda() ? values.pin_memory() : values;
    };
    source_ = array(op == "to-device");
    target_ = array(op == "to-host");
    if (op == "triad") addend_ = array(false);
    // As STREAM counts: each array that is read or written, once. A transfer crosses the link once.
    const int arrays = 2 + (addend_.defined() ? 1 : 0) - (transfer ? 1 : 0);
    gigabytes_ = static_cast<double>(arrays * source_.nbytes()) / 1e9;
  }

  Work Step() override {
    if (!addend_.defined()) {
      target_.copy_(source_);
      return {.amount = gigabytes_};
    }
    at::add_out(target_, source_, addend_, kTriadFactor);
    return {.amount = gigabytes_, .flop = 2 * static_cast<double>(target_.numel())};
  }

  void Check() override {
    const bool right = addend_.defined()
                           ? target_.cpu().allclose(source_.cpu() + (addend_.cpu() * kTriadFactor))
                           : target_.cpu().equal(source_.cpu());
    if (!right) throw Failure(kWrongOutput, "the array that was written does not hold what it should");
  }

 private:
  at::Tensor source_;
  at::Tensor addend_;
  at::Tensor target_;
  double gigabytes_ = 0;
};

// Sums an array, as a language model's decoding reads its weights without writing them.
class ReadBandwidth final : public Workload {
 public:
  explicit ReadBandwidth(const Context& context)
      : values_(at::rand({(context.params.Integer("mib") << 20) / std::int64_t{sizeof(float)}})),
        expected_(values_.view({-1, 1024}).sum(1).sum(at::kDouble).item<double>()) {
    values_ = values_.to(context.device.torch());
  }

  Work Step() override {
    sum_ = values_.sum();
    return {.amount = static_cast<double>(values_.nbytes()) / 1e9};
  }

  void Check() override {
    if (const auto sum = sum_.item<double>(); std::isnan(sum) || std::abs(sum - expected_) > 1e-3 * expected_)
      throw Failure(kWrongOutput, "the sum is not that of the array");
  }

 private:
  at::Tensor values_;
  double expected_;
  at::Tensor sum_;
};

std::unique_ptr<Workload> SetUpBandwidth(const Context& context) {
  if (context.params.Is("op", "read")) return std::make_unique<ReadBandwidth>(context);
  return std::make_unique<Bandwidth>(context);
}

CatalogEntry BandwidthEntry() {
  return {{.name = "bandwidth",
           .summary = "Moves large arrays within the device's memory, or between it and the host",
           .parameters = {ChoiceParameter("op", "copy is a = b, triad is a = b + 3c, and read sums one array",
                                          {"copy", "triad", "read", "to-device", "to-host"}),
                          IntegerParameter("mib",
                                           "The size of each array; make it several times the largest cache",
                                           256, 1, 1 << 20)},
           .metrics = {{"throughput", "GB/s", "Bytes read and written, or carried over the link"}}},
          SetUpBandwidth};
}

const Registration kBandwidth(BandwidthEntry);

}  // namespace
}  // namespace regatta::runner
