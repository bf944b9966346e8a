#include <ATen/ATen.h>
#include <ATen/Parallel.h>

#include <cmath>

#include "runner/backends/precision.h"
#include "runner/backends/product.h"
#include "runner/backends/product_check.h"
#include "runner/catalog/catalog.h"
#include "runner/devices/blas.h"
#include "runner/harness/failure.h"
#include "runner/harness/worker_threads.h"

namespace regatta::runner {
namespace {

// A step cannot be interrupted, and a CPU without instructions for a dtype can take a hundred times as long.
// So a small product is timed first, to refuse a large one that would far exceed the budget.
void RefuseIfOverBudget(std::int64_t n, at::ScalarType type, Seconds budget) {
  constexpr std::int64_t kProbeSize = 256;
  constexpr double kBenefitOfDoubt = 4;  // Large products run at a higher rate than small ones.
  constexpr Seconds kAlwaysAffordable = std::chrono::seconds(2);
  if (n <= kProbeSize) return;
  const Factors probe = RandomFactors(kProbeSize, type, at::kCPU);
  at::Tensor product = probe.UnwrittenProduct();
  Seconds fastest = Seconds::max();
  for (int i = 0; i < 3; ++i) {
    const auto start = std::chrono::steady_clock::now();
    probe.MultiplyInto(product);
    fastest = std::min<Seconds>(fastest, std::chrono::steady_clock::now() - start);
  }
  const Seconds expected = fastest * std::pow(static_cast<double>(n) / kProbeSize, 3);
  if (expected > kBenefitOfDoubt * std::max(budget, kAlwaysAffordable)) {
    throw Failure(kOverBudget, "one product would take about ", std::lround(expected.count()),
                  " s, and the budget is ", budget.count(), " s; lower n or raise --duration");
  }
}

// Absent for PyTorch's own.
std::optional<Blas> ChooseBlas(const Context& context, at::ScalarType type) {
  if (context.params.Is("blas", "torch")) return std::nullopt;
  if (!context.device.torch().is_cpu())
    throw Failure(kUnsupported, "a CBLAS computes on the CPU; set device=cpu");
  if (type != at::kFloat && type != at::kDouble)
    throw Failure(kUnsupported, "a CBLAS has only fp32 and fp64");
  const Blas blas(context.params.Word("blas"));
  blas.SetThreads(at::get_num_threads());
  context.events.Environment("math_library", blas.Name());
  if (!blas.Kernel().empty()) context.events.Environment("math_kernel", blas.Kernel());
  return blas;
}

Parameter BlasParameter() {
  std::vector<std::string> names = Blas::Names();
  names.insert(names.begin(), "torch");
  return PathParameter("blas", "The library that multiplies: PyTorch, or a CBLAS to load", std::move(names));
}

class Gemm final : public Workload {
 public:
  explicit Gemm(const Context& context)
      : dtype_(context.params.Word("dtype")),
        workers_(context.params.Has("workers") ? static_cast<int>(context.params.Integer("workers")) : 1) {
    const c10::Device device = context.device.torch();
    if (workers_ > 1 && !device.is_cpu())
      throw Failure(kUnsupported, "workers are loops on the CPU; set device=cpu");
    const at::ScalarType type = ApplyPrecision(context);
    blas_ = ChooseBlas(context, type);
    const std::int64_t n = context.params.Integer("n");
    if (device.is_cpu()) RefuseIfOverBudget(n, type, context.budget);
    factors_ = RandomFactors(n, type, device);
    for (int i = 0; i < workers_; ++i) products_.push_back(factors_.UnwrittenProduct());
    gflop_ = 2 * std::pow(static_cast<double>(n), 3) / 1e9;
    context.events.Environment("workers", std::to_string(workers_));
  }

  Work Step() override {
    if (workers_ == 1) {
      Multiply(0);
      return {gflop_};
    }
    if (!worker_threads_) {
      worker_threads_.emplace(workers_, [this](int worker) {
        at::internal::lazy_init_num_threads();
        Multiply(worker);
      });
    }
    return {gflop_ * static_cast<double>(worker_threads_->AwaitRound())};
  }

  void Check() override {
    worker_threads_.reset();
    for (const at::Tensor& product : products_) {
      if (&product == products_.data() || !product.equal(products_[0]))
        CheckProduct(factors_.a, factors_.b, product, dtype_);
    }
  }

  bool pooled() const override { return workers_ > 1; }

 private:
  void Multiply(int worker) {
    if (blas_) {
      blas_->Multiply(factors_.a, factors_.b, products_[worker]);
    } else {
      factors_.MultiplyInto(products_[worker]);
    }
  }

  std::string dtype_;
  int workers_;
  std::optional<Blas> blas_;
  double gflop_ = 0;
  Factors factors_;
  std::vector<at::Tensor> products_;
  std::optional<WorkerThreads> worker_threads_;
};

CatalogEntry GemmEntry() {
  return {{.name = "gemm",
           .summary = "Multiplies two square matrices of random numbers",
           .parameters = {IntegerParameter("n", "The matrices' side", 768, 1, 65536),
                          ChoiceParameter("dtype", "Precision",
                                          {"fp32", "tf32", "fp16", "bf16", "fp64", "fp8", "int8"}),
                          BlasParameter(),
                          IntegerParameter(
                              "workers",
                              "Independent loops, each with its own output; makes threads default to 1", {},
                              1, 1024)},
           .metrics = {{"throughput", "GFLOP/s", "2n³ operations a product, over all workers"}}},
          [](const Context& context) { return std::make_unique<Gemm>(context); }};
}

const Registration kGemm(GemmEntry);

}  // namespace
}  // namespace regatta::runner
