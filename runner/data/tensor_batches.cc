#include "runner/data/tensor_batches.h"

#include <ATen/ATen.h>
#include <ATen/CPUGeneratorImpl.h>

namespace regatta::runner {
namespace {

class InMemoryBatches final : public Batches {
 public:
  InMemoryBatches(const Context& context, Batch all, std::optional<std::uint64_t> seed)
      : group_(context.group),
        all_(std::move(all)),
        batch_size_(context.params.Integer("batch")),
        seed_(seed),
        // On a device that compiles, each offset into the order would be a new graph.
        order_(at::arange(all_.size(), at::kLong)
                   .to(context.device.defers() ? at::kCPU : context.device.torch())) {}

  std::int64_t samples() const override { return all_.size(); }
  std::int64_t per_pass() const override { return (all_.size() + batch_size_ - 1) / batch_size_; }

  Batch Next() override {
    const std::int64_t pass = served_ / per_pass();
    const std::int64_t first = (served_++ % per_pass()) * batch_size_;
    if (first == 0 && seed_) {
      // Drawn on the CPU, so that every device sees the same order.
      order_ = at::randperm(all_.size(), at::detail::createCPUGenerator(*seed_ + pass), at::kLong)
                   .to(order_.device());
    }
    const Share share = group_.ShareOf(std::min(batch_size_, all_.size() - first));
    const at::Tensor rows = order_.narrow(0, first + share.first, share.count).to(all_.targets.device());
    Batch batch{.targets = all_.targets.index_select(0, rows), .share = share};
    for (const at::Tensor& input : all_.inputs) batch.inputs.push_back(input.index_select(0, rows));
    return batch;
  }

  void Rewind() override { served_ = 0; }

 private:
  const Group& group_;
  Batch all_;
  std::int64_t batch_size_;
  std::optional<std::uint64_t> seed_;
  at::Tensor order_;
  std::int64_t served_ = 0;
};

class RepeatingBatches final : public Batches {
 public:
  explicit RepeatingBatches(std::vector<Batch> batches) : batches_(std::move(batches)) {}

  std::int64_t samples() const override {
    std::int64_t count = 0;
    for (const Batch& batch : batches_) count += batch.whole();
    return count;
  }
  std::int64_t per_pass() const override { return std::ssize(batches_); }
  Batch Next() override { return batches_[served_++ % batches_.size()]; }
  void Rewind() override { served_ = 0; }

 private:
  std::vector<Batch> batches_;
  std::size_t served_ = 0;
};

}  // namespace

std::unique_ptr<Batches> CycleOf(std::vector<Batch> batches) {
  return std::make_unique<RepeatingBatches>(std::move(batches));
}

std::unique_ptr<Batches> TensorBatches(const Context& context, Batch all, std::optional<std::uint64_t> seed) {
  return std::make_unique<InMemoryBatches>(context, std::move(all), seed);
}

}  // namespace regatta::runner
