#include "runner/nn/weight_matrix.h"

#include <ATen/ATen.h>

#include "runner/harness/failure.h"
#include "runner/kernels/kernels.h"

namespace regatta::runner {
namespace {

constexpr std::int64_t kPartRowsUnit = 32;

// Quantises a whole matrix onto the device.
QuantizedRows QuantizeWhole(const RowSource& source, Quant quant, c10::Device device) {
  // A device that compiles would do so for each part.
  const c10::Device worker = device.is_cuda() || device.is_mps() ? device : at::kCPU;
  std::vector<at::Tensor> values;
  std::vector<at::Tensor> scales;
  source.ForEachPart([&](std::int64_t /*first*/, const at::Tensor& part) {
    const QuantizedRows rows = Quantize(part.to(worker), quant);
    values.push_back(rows.values);
    scales.push_back(rows.scales);
  });
  return {at::cat(values).to(device), at::cat(scales).to(device)};
}

at::Tensor WithLeadingAxesOf(const at::Tensor& x, const at::Tensor& rows) {
  return rows.unflatten(0, x.sizes().slice(0, x.dim() - 1));
}

class DenseMatrix final : public WeightMatrix {
 public:
  explicit DenseMatrix(at::Tensor weights) : weights_(std::move(weights)) {}

  at::Tensor Multiply(const at::Tensor& x) const override { return at::linear(x, weights_); }
  at::Tensor Rows(const at::Tensor& ids) const override { return at::embedding(weights_, ids); }

 private:
  at::Tensor weights_;
};

class Int8Matrix final : public WeightMatrix {
 public:
  Int8Matrix(const QuantizedRows& rows, c10::ScalarType type, bool traced)
      : values_(rows.values),
        scales_(rows.scales.to(type)),
        has_product_(!traced && !WidensInt8(values_.device()) && values_.size(0) % kPartRowsUnit == 0) {}

  at::Tensor Multiply(const at::Tensor& x) const override {
    constexpr std::int64_t kMostRows = 16;  // For more, widening once is cheaper.
    if (has_product_ && x.numel() <= kMostRows * x.size(-1))
      return WithLeadingAxesOf(x, at::_weight_int8pack_mm(x.flatten(0, -2).contiguous(), values_, scales_));
    return at::linear(x, values_ * scales_.unsqueeze(1));
  }

  at::Tensor Rows(const at::Tensor& ids) const override {
    return at::embedding(values_, ids) * at::embedding(scales_.unsqueeze(1), ids);
  }

 private:
  at::Tensor values_;
  at::Tensor scales_;
  bool has_product_;
};

class Int4Matrix final : public WeightMatrix {
 public:
  Int4Matrix(const QuantizedRows& rows, c10::ScalarType type)
      : scales_(rows.scales.transpose(0, 1).to(type).contiguous()) {
    const at::Tensor& values = rows.values;
    if (values.is_cpu()) {
      packed_ = at::_convert_weight_to_int4pack_for_cpu(values.to(at::kInt), 1);
      return;
    }
    // A tile is 16 inputs, and a byte's first value is in its high bits.
    std::int64_t tiles = 8;
    while (values.size(1) % (16 * tiles) != 0) tiles /= 2;
    const at::Tensor bytes = (values.slice(1, 0, {}, 2) * 16) + values.slice(1, 1, {}, 2);
    packed_ = at::_convert_weight_to_int4pack(bytes.contiguous(), tiles);
  }

  at::Tensor Multiply(const at::Tensor& x) const override {
    const at::Tensor rows = x.flatten(0, -2).contiguous();
    return WithLeadingAxesOf(x, x.is_cpu()
                                    ? at::_weight_int4pack_mm_for_cpu(rows, packed_, kInt4Group, scales_)
                                    : at::_weight_int4pack_mm(rows, packed_, kInt4Group, scales_));
  }

  at::Tensor Rows(const at::Tensor& /*ids*/) const override {
    throw Failure("error", "int4 rows cannot be read");
  }

 private:
  at::Tensor scales_;
  at::Tensor packed_;
};

}  // namespace

void RowSource::ForEachPart(const std::function<void(std::int64_t, const at::Tensor&)>& take) const {
  constexpr std::int64_t kPartValues = 1 << 16;
  // A GPU would spend its time on launching small parts, and a CPU's peak memory would show large ones.
  const std::int64_t values = read(0, 1).is_cpu() ? kPartValues : 256 * kPartValues;
  const std::int64_t count = std::max<std::int64_t>(values / columns / kPartRowsUnit, 1) * kPartRowsUnit;
  for (std::int64_t first = 0; first < rows; first += count)
    take(first, read(first, std::min(count, rows - first)));
}

at::Tensor RowSource::Whole(c10::Device device, c10::ScalarType type) const {
  const c10::Device worker = device.is_cuda() || device.is_mps() ? device : at::kCPU;
  const at::Tensor whole = at::empty({rows, columns}, at::device(worker).dtype(type));
  ForEachPart(
      [&](std::int64_t first, const at::Tensor& part) { whole.narrow(0, first, part.size(0)).copy_(part); });
  return whole.to(device);
}

RowSource Stack(std::vector<RowSource> sources) {
  RowSource stack{.columns = sources.front().columns};
  for (const RowSource& source : sources) stack.rows += source.rows;
  stack.read = [sources = std::move(sources)](std::int64_t first, std::int64_t count) {
    std::vector<at::Tensor> parts;
    for (const RowSource& source : sources) {
      const std::int64_t start = std::max<std::int64_t>(first, 0);
      if (const std::int64_t end = std::min(first + count, source.rows); start < end)
        parts.push_back(source.read(start, end - start));
      first -= source.rows;
    }
    return parts.size() == 1 ? parts[0] : at::cat(parts);
  };
  return stack;
}

bool WidensInt8(c10::Device device) { return !device.is_cpu() && !device.is_mps(); }

std::unique_ptr<WeightMatrix> MakeTorchMatrix(const RowSource& source, Quant quant, c10::Device device,
                                              c10::ScalarType type, bool traced) {
  if (quant == Quant::kNone) return std::make_unique<DenseMatrix>(source.Whole(device, type));
  if (quant == Quant::kInt8)
    return std::make_unique<Int8Matrix>(QuantizeWhole(source, quant, device), type, traced);
  if (device.is_cuda() ? type != at::kBFloat16 : !device.is_cpu() && !device.is_mps())
    throw Failure(kUnsupported,
                  "PyTorch multiplies int4 weights on cpu and mps, and on cuda with dtype=bf16");
  return std::make_unique<Int4Matrix>(QuantizeWhole(source, quant, device), type);
}

void CheckMatrix(const WeightMatrix& matrix, const RowSource& source, Quant quant,
                 const at::TensorOptions& activations) {
  const std::int64_t rows = std::min(source.rows, kPartRowsUnit);
  const at::Tensor x = at::arange(source.columns, at::kFloat).sin_().unsqueeze(0).to(activations);
  const at::Tensor weights = Dequantize(Quantize(source.read(0, rows).cpu(), quant));
  const at::Tensor expected = (weights * x.cpu().to(at::kFloat)).sum(1);
  const at::Tensor found = matrix.Multiply(x).cpu().to(at::kFloat)[0].narrow(0, 0, rows);
  if (!expected.isfinite().all().item<bool>())
    throw Failure(kBadInput, "the model has weights that are not finite");
  if (!((found - expected).norm() <= expected.norm() * 0.05).item<bool>())
    throw Failure(kWrongOutput, "a product with the packed weights is not that of the weights themselves");
}

}  // namespace regatta::runner
