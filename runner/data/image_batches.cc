#include "runner/data/image_batches.h"

#include <ATen/ATen.h>
#include <ATen/Parallel.h>

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <future>
#include <numeric>
#include <thread>

namespace regatta::runner {
namespace {

class Loader final : public Batches {
 public:
  Loader(const Context& context, ImageSet set, Order order, Collate collate)
      : set_(std::move(set)),
        shuffled_(order == Order::kShuffled),
        collate_(std::move(collate)),
        device_(context.device.torch()),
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
    const std::int64_t first = (requested_ - std::ssize(coming_)) % set_.size;
    std::vector<Example> examples(std::min(batch_size_, set_.size - first));
    while (coming_.size() < examples.size() + (2 * batch_size_)) Request();
    const std::int64_t count = std::ssize(examples);
    at::Tensor pixels;
    for (std::int64_t i = 0; i < count; ++i) {
      examples[i] = coming_.front().get();
      coming_.pop_front();
      const Image& image = examples[i].image;
      if (i == 0) pixels = at::empty({count, image.height, image.width, 3}, at::kByte);
      std::ranges::copy(image.rgb, pixels.data_ptr<std::uint8_t>() + (i * pixels.stride(0)));
    }
    const auto waited = std::chrono::steady_clock::now() - start;
    Batch batch =
        collate_(pixels.to(device_).permute({0, 3, 1, 2}).contiguous().to(at::kFloat).div_(255), examples);
    batch.waited = waited;
    return batch;
  }

  void Rewind() override {
    const std::scoped_lock lock(mutex_);
    tasks_.clear();
    coming_.clear();
    requested_ = 0;
  }

 private:
  void Request() {
    const std::int64_t position = requested_ % set_.size;
    if (position == 0) {
      std::iota(order_.begin(), order_.end(), 0);
      if (shuffled_) std::ranges::shuffle(order_, Random(-1 - requested_));
    }
    std::packaged_task<Example()> task([this, index = order_[position], ticket = requested_++] {
      std::mt19937 random = Random(ticket);
      return set_.load(index, random);
    });
    coming_.push_back(task.get_future());
    const std::scoped_lock lock(mutex_);
    tasks_.push_back(std::move(task));
    has_work_.notify_one();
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

  ImageSet set_;
  bool shuffled_;
  Collate collate_;
  c10::Device device_;
  std::int64_t batch_size_;
  std::int64_t seed_;

  std::vector<std::int64_t> order_;
  std::int64_t requested_ = 0;
  std::deque<std::future<Example>> coming_;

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
