#include "runner/models/decoder_weights.h"

#include <ATen/ATen.h>

#include "runner/harness/failure.h"
#include "runner/nn/safetensors.h"

namespace regatta::runner {
namespace {

// Drawing 70 billion numbers would take a CPU many minutes. So one sequence is drawn, and each row is a
// window of it that starts a few numbers after the row before. Each matrix starts at a random place.
constexpr std::int64_t kRowShift = 3;
constexpr std::int64_t kStartingPlaces = 1 << 17;
constexpr double kInitialDeviation = 0.02;  // As in transformers.

}  // namespace

DecoderWeights::DecoderWeights(const DecoderConfig& config, c10::Device device, c10::ScalarType type) {
  const std::int64_t longest =
      std::max({config.vocabulary, config.inner_width, config.width, config.query_width()});
  draws_ = at::randn({kStartingPlaces + ((kRowShift + 1) * longest)}).mul_(kInitialDeviation).to(type);
  // A device that compiles would do so for each window.
  if (device.is_cuda() || device.is_mps()) draws_ = draws_.to(device);
}

DecoderWeights::DecoderWeights(std::map<std::string, at::Tensor> stored, std::string name)
    : stored_(std::move(stored)), name_(std::move(name)) {}

RowSource DecoderWeights::Matrix(const std::string& name, std::int64_t rows, std::int64_t columns) {
  if (draws_.defined()) {
    const auto start = at::randint(kStartingPlaces, {}, at::kLong).item<std::int64_t>();
    return {rows, columns, [draws = draws_, start, columns](std::int64_t first, std::int64_t count) {
              return draws.as_strided({count, columns}, {kRowShift, 1}, start + (first * kRowShift));
            }};
  }
  return {rows, columns, [stored = Stored(name, {rows, columns})](std::int64_t first, std::int64_t count) {
            return CopyOutOfFile(stored.narrow(0, first, count));
          }};
}

at::Tensor DecoderWeights::Vector(const std::string& name, std::int64_t size) {
  if (!draws_.defined()) return CopyOutOfFile(Stored(name, {size}));
  return name.ends_with("bias") ? at::zeros({size}) : at::ones({size});
}

at::Tensor DecoderWeights::Stored(const std::string& name, at::IntArrayRef sizes) const {
  const auto found = stored_.find(name);
  if (found == stored_.end())
    throw Failure(kBadInput, name_, " has no ", name, " in fp32, fp16 or bf16; is it another architecture?");
  if (found->second.sizes() != sizes) {
    throw Failure(kBadInput, name_, ": ", name, " has the shape ", found->second.sizes(),
                  ", but its config.json needs ", sizes);
  }
  return found->second;
}

}  // namespace regatta::runner
