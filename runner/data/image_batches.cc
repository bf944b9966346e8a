#include "runner/data/image_batches.h"

#include <ATen/ATen.h>
#include <ATen/Parallel.h>

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <future>
#include <numeric>
#include <thread>

#include "runner/backends/mode.h"

namespace regatta::runner {
namespace {

class Loader final : public Batches {
 public:
  Loader(const Context& context, ImageSet set, Order order, Collate collate)
      : group_(context.group),
        set_(std::move(set)),
        shuffled_(order == Order::kShuffled),
        collate_(std::move(collate)),
        device_(context.device.torch()),
        layout_(ImageLayout(context)),
        pinned_(context.strategy.fused && device_.is_cuda()),
        side_(context.params.Integer("size")),
        batch_size_(std::min(context.params.Integer("batch"), set_.size)),
        seed_(context.params.Integer("seed")),
        order_(set_.size) {
    const std::int64_t loaders =
        context.params.Has("loaders") ? context.params.Integer("loaders") : at::get_num_threads();
    context.events.Environment("loaders", std::to_string(loaders));
    for (std::int64_t i = 0; i < loaders; ++i) threads_.emplace_back([this] { Work(); });
  }

  ~Loader() override {
    {
      const std::scoped_lock lock(mutex_);
      stopping_ = true;
    }
    has_work_.notify_all();
    for (std::thread& thread : threads_) thread.join();
  }

  std::int64_t samples() const override { return set_.size; }
  std::int64_t per_pass() const override { return (set_.size + batch_size_ - 1) / batch_size_; }

  Batch Next() override {
    const auto start = std::chrono::steady_clock::now();
    while (pending_.size() <= kBatchesAhead) Request();
    // It stays queued if an image fails, since threads may still be writing the others.
    PendingBatch& next = pending_.front();
    std::vector<Example> examples;
    examples.reserve(next.examples.size());
    for (std::future<Example>& example : next.examples) examples.push_back(example.get());
    const auto waited = std::chrono::steady_clock::now() - start;
    const Share share = next.share;
    const at::Tensor pixels = next.pixels.to(device_, at::kByte, /*non_blocking=*/pinned_);
    pending_.pop_front();
    Batch batch =
        collate_(pixels.permute({0, 3, 1, 2}).contiguous(layout_).to(at::kFloat).div_(255), examples);
    batch.waited = waited;
    batch.share = share;
    return batch;
  }

  void Rewind() override {
    const std::scoped_lock lock(mutex_);
    tasks_.clear();
    for (const PendingBatch& batch : pending_) {
      // A thread may still be writing to the batch.
      for (const std::future<Example>& example : batch.examples) example.wait();
    }
    pending_.clear();
    requested_ = 0;
  }

 private:
  static constexpr std::size_t kBatchesAhead = 2;

  struct PendingBatch {
    Share share;
    at::Tensor pixels;  // [N, side, side, 3], which the threads fill.
    std::vector<std::future<Example>> examples;
  };

  // Sets the threads to work on this rank's share of the next batch.
  void Request() {
    const std::int64_t position = requested_ % set_.size;
    if (position == 0) {
      std::iota(order_.begin(), order_.end(), 0);
      if (shuffled_) std::ranges::shuffle(order_, Random(-1 - requested_));
    }
    const Share share = group_.ShareOf(std::min(batch_size_, set_.size - position));
    PendingBatch& batch = pending_.emplace_back(PendingBatch{
        .share = share,
        .pixels = at::empty({share.count, side_, side_, 3}, at::dtype(at::kByte).pinned_memory(pinned_))});
    const std::scoped_lock lock(mutex_);
    for (std::int64_t i = share.first; i < share.first + share.count; ++i) {
      auto* place = batch.pixels.data_ptr<std::uint8_t>() + ((i - share.first) * batch.pixels.stride(0));
      tasks_.emplace_back([this, place, index = order_[position + i], ticket = requested_ + i] {
        std::mt19937 random = Random(ticket);
        Example example = set_.load(index, random);
        std::ranges::copy(std::exchange(example.image, {}).rgb, place);
        return example;
      });
      batch.examples.push_back(tasks_.back().get_future());
    }
    requested_ += share.whole;
    has_work_.notify_all();
  }

  std::mt19937 Random(std::int64_t stream) const {
    std::seed_seq seeds = {seed_, stream};
    return std::mt19937(seeds);
  }

  void Work() {
    for (;;) {
      std::unique_lock lock(mutex_);
      has_work_.wait(lock, [&] { return stopping_ || !tasks_.empty(); });
      if (stopping_) return;
      std::packaged_task<Example()> task = std::move(tasks_.front());
      tasks_.pop_front();
      lock.unlock();
      task();
    }
  }

  const Group& group_;
  ImageSet set_;
  bool shuffled_;
  Collate collate_;
  c10::Device device_;
  at::MemoryFormat layout_;
  bool pinned_;
  std::int64_t side_;
  std::int64_t batch_size_;
  std::int64_t seed_;

  std::vector<std::int64_t> order_;
  std::int64_t requested_ = 0;
  std::deque<PendingBatch> pending_;

  std::mutex mutex_;
  std::condition_variable has_work_;
  std::deque<std::packaged_task<Example()>> tasks_;
  bool stopping_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace

std::unique_ptr<Batches> ImageBatches(const Context& context, ImageSet set, Order order, Collate collate) {
  if (set.size == 0) return nullptr;
  return std::make_unique<Loader>(context, std::move(set), order, std::move(collate));
}

Batch CollateClasses(const at::Tensor& images, const std::vector<Example>& examples) {
  std::vector<std::int64_t> labels;
  std::ranges::transform(examples, std::back_inserter(labels), &Example::label);
  const auto per_channel = [&](at::ArrayRef<float> values) {
    return at::tensor(values).view({3, 1, 1}).to(images.device());
  };
  return {.inputs = {images.sub_(per_channel({0.485F, 0.456F, 0.406F}))
                         .div_(per_channel({0.229F, 0.224F, 0.225F}))},
          .targets = at::tensor(labels).to(images.device())};
}

Parameter SizeParameter(std::int64_t default_side) {
  return IntegerParameter("size", "The images' side, in pixels", default_side, 64, 4096);
}

Parameter LoadersParameter() {
  return IntegerParameter("loaders", "Threads that decode images (default: as many as threads)", {}, 1, 1024);
}

}  // namespace regatta::runner
