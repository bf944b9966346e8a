#pragma once

#include <map>
#include <string>

#include "runner/models/decoder_config.h"
#include "runner/nn/weight_matrix.h"

namespace regatta::runner {

// Where a decoder's weights come from, by their names in a Hugging Face checkpoint.
class DecoderWeights {
 public:
  // Drawn from the seed. They are the same on every device, and are made on the device in `type`.
  DecoderWeights(const DecoderConfig& config, c10::Device device, c10::ScalarType type);
  // A checkpoint's tensors, which ReadSafetensors has mapped. `name` is for messages.
  DecoderWeights(std::map<std::string, at::Tensor> stored, std::string name);

  // Each throws if a checkpoint lacks the tensor, or has it in another shape.
  RowSource Matrix(const std::string& name, std::int64_t rows, std::int64_t columns);
  at::Tensor Vector(const std::string& name, std::int64_t size);

 private:
  at::Tensor Stored(const std::string& name, at::IntArrayRef sizes) const;

  at::Tensor draws_;  // Undefined for a checkpoint.
  std::map<std::string, at::Tensor> stored_;
  std::string name_;
};

}  // namespace regatta::runner
