#pragma once

#include <ATen/core/Tensor.h>

#include <functional>
#include <memory>

#include "runner/nn/quantization.h"

namespace regatta::runner {

// A matrix that is read or made a few rows at a time, so that it never exists whole in a larger type than the
// one that it is kept in.
struct RowSource {
  // Calls `take` with consecutive parts, each but the last a multiple of 32 rows.
  void ForEachPart(const std::function<void(std::int64_t first, const at::Tensor& part)>& take) const;
  at::Tensor Whole(c10::Device device, c10::ScalarType type) const;

  std::int64_t rows = 0;
  std::int64_t columns = 0;
  // In any floating type, on the CPU or on the model's device. It gives the same rows each time.
  std::function<at::Tensor(std::int64_t first, std::int64_t count)> read;
};

// One above the other.
RowSource Stack(std::vector<RowSource> sources);

// Weights that will not change, in the form that their device multiplies fastest.
class WeightMatrix {
 public:
  virtual ~WeightMatrix() = default;

  // x times the transpose, over x's last axis.
  virtual at::Tensor Multiply(const at::Tensor& x) const = 0;

  // The same plus `sum`, which it may overwrite.
  virtual at::Tensor MultiplyAdd(const at::Tensor& x, const at::Tensor& sum) const {
    return sum.add(Multiply(x));
  }

  // The rows that a tensor of ids names, as an embedding table gives them. Not for int4.
  virtual at::Tensor Rows(const at::Tensor& ids) const = 0;
};

// One that PyTorch's operators multiply, with activations in `type`. With `traced` it uses only operators
// that Inductor knows. Throws `unsupported` if the device has no such product.
std::unique_ptr<WeightMatrix> MakeTorchMatrix(const RowSource& source, Quant quant, c10::Device device,
                                              c10::ScalarType type, bool traced);

// Whether int8 weights are widened before each product, which makes them slower than 16-bit ones.
bool WidensInt8(c10::Device device);

// Throws unless the matrix multiplies as the source's first rows do, once they are quantised. `activations`
// are the device and the type that it takes.
void CheckMatrix(const WeightMatrix& matrix, const RowSource& source, Quant quant,
                 const at::TensorOptions& activations);

}  // namespace regatta::runner
