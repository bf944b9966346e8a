#include "runner/data/tensor_batches.h"

#include <ATen/ATen.h>
#include <ATen/CPUGeneratorImpl.h>

namespace regatta::runner {
namespace {

class Resident final : public Batches {
 public:
  Resident(Batch all, std::int64_t batch_size, std::optional<std::uint64_t> seed)
      : all_(std::move(all)), batch_size_(batch_size), seed_(seed) {}

  std::int64_t samples() const override { return all_.size(); }
  std::int64_t per_pass() const override { return (all_.size() + batch_size_ - 1) / batch_size_; }

  Batch Next() override {
    const std::int64_t pass = served_ / per_pass();
    const std::int64_t first = (served_++ % per_pass()) * batch_size_;
    if (first == 0 && seed_) {
      // Drawn on the CPU, so that every device sees the same order.
      order_ = at::randperm(all_.size(), at::detail::createCPUGenerator(*seed_ + pass), at::kLong)
                   .to(all_.targets.device());
    }
    const auto take = [&](const at::Tensor& tensor) {
      return seed_ ? tensor.index_select(0, order_.slice(0, first, first + batch_size_))
                   : tensor.slice(0, first, first + batch_size_);
    };
    Batch batch{.targets = take(all_.targets)};
    for (const at::Tensor& input : all_.inputs) batch.inputs.push_back(take(input));
    return batch;
  }

  void Rewind() override { served_ = 0; }

 private:
  Batch all_;
  std::int64_t batch_size_;
  std::optional<std::uint64_t> seed_;
  at::Tensor order_;
  std::int64_t served_ = 0;
};

class Cycle final : public Batches {
 public:
  explicit Cycle(std::vector<Batch> batches) : batches_(std::move(batches)) {}

  std::int64_t samples() const override {
    std::int64_t count = 0;
    for (const Batch& batch : batches_) count += batch.size();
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
  return std::make_unique<Cycle>(std::move(batches));
}

std::unique_ptr<Batches> TensorBatches(Batch all, std::int64_t batch_size,
                                       std::optional<std::uint64_t> seed) {
  return std::make_unique<Resident>(std::move(all), batch_size, seed);
}

}  // namespace regatta::runner
