#pragma once

#include <ATen/core/Tensor.h>

#include <string>
#include <vector>

// Models are plain structs over ATen's operators. torch::nn would add twenty seconds to the build of each
// file that includes it, and its modules cannot be moved to the lazy devices that TPUs and Gaudi cards are.
namespace regatta::runner {

using Tensors = std::vector<at::Tensor>;

// The named tensors of one model. Each is initialised on the CPU, so that every device starts from the same
// weights, and then lives on the device.
class Weights {
 public:
  struct Named {
    std::string name;
    at::Tensor tensor;
  };

  // Convolutions' kernels take the layout, and their outputs follow it.
  explicit Weights(c10::Device device, at::MemoryFormat layout = at::MemoryFormat::Contiguous)
      : device_(device), layout_(layout) {}

  at::Tensor Add(std::string name, const at::Tensor& initial, bool learned);

  // In the order in which they were added.
  const std::vector<Named>& all() const { return all_; }
  std::vector<at::Tensor> Parameters() const;
  double CountParameters() const;

 private:
  c10::Device device_;
  at::MemoryFormat layout_;
  std::vector<Named> all_;
};

// Gives a weight other values, from any device.
void Overwrite(const at::Tensor& weight, const at::Tensor& values);

// A place in a model, such as `layer1.0.conv2`.
class Scope {
 public:
  explicit Scope(Weights& weights) : weights_(&weights) {}

  Scope operator/(const std::string& name) const;
  Scope operator/(std::int64_t index) const { return *this / std::to_string(index); }

  at::Tensor Parameter(const std::string& name, const at::Tensor& initial) const;
  at::Tensor Buffer(const std::string& name, const at::Tensor& initial) const;

 private:
  Weights* weights_;
  std::string prefix_;
};

}  // namespace regatta::runner
