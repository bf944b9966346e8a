#include "runner/nn/panel_weights.h"

#include <ATen/ATen.h>

#include "runner/devices/threads.h"

namespace regatta::runner {
namespace {

// [rows, words]: each row as the words that kernels.h describes.
at::Tensor WordsOf(const at::Tensor& rows, Quant quant, c10::ScalarType type) {
  if (quant == Quant::kNone) return rows.to(type).contiguous().view(at::kInt);
  const auto [values, scales] = Quantize(rows, quant);
  if (quant == Quant::kInt8)
    return at::cat({scales.to(at::kFloat).unsqueeze(1).view(at::kInt), values.view(at::kInt)}, 1);
  const at::Tensor bytes = values.slice(1, 0, {}, 2).add(values.slice(1, 1, {}, 2), 16);
  return at::cat({scales.view(at::kInt), bytes.view(at::kInt).unflatten(1, {-1, kInt4Group / 8})}, 2)
      .flatten(1);
}

class PanelWeights final : public WeightMatrix {
 public:
  // `lines` is [panels, lines, panel width].
  PanelWeights(const Kernels& kernels, at::Tensor lines, const RowSource& source, Quant quant,
               c10::ScalarType type)
      : kernels_(kernels),
        lines_(std::move(lines)),
        type_(type),
        matrix_{.data = static_cast<char*>(lines_.data_ptr()),
                .panel_bytes = lines_.stride(0) * 4,
                .outputs = source.rows,
                .inputs = source.columns,
                .format = PanelFormatOf(type, quant),
                .stands_for_bf16 = type == at::kBFloat16} {
    const std::int64_t width = kernels.panel_width;
    source.ForEachPart([&](std::int64_t first, const at::Tensor& part) {
      at::Tensor words = WordsOf(part, quant, type);
      const std::int64_t panels = (part.size(0) + width - 1) / width;
      if (panels * width > part.size(0))
        words = at::constant_pad_nd(words, {0, 0, 0, (panels * width) - part.size(0)});
      const at::Tensor target = ByOutput().narrow(0, first / width, panels);
      target.copy_(words.view(target.scalar_type()).view(target.sizes()));
    });
  }

  at::Tensor Multiply(const at::Tensor& x) const override {
    at::DimVector sizes(x.sizes());
    sizes.back() = matrix_.outputs;
    return Compute(x, at::empty(sizes, x.options()), /*adds=*/false);
  }

  at::Tensor MultiplyAdd(const at::Tensor& x, const at::Tensor& sum) const override {
    return Compute(x, sum, /*adds=*/true);
  }

  at::Tensor Rows(const at::Tensor& ids) const override {
    const std::int64_t width = kernels_.panel_width;
    const at::Tensor words = ByOutput().index({ids.floor_divide(width), ids.remainder(width)}).contiguous();
    if (matrix_.format != PanelFormat::kInt8) return words.view(type_).to(at::kFloat);
    return words.slice(-1, 1).view(at::kChar) * words.slice(-1, 0, 1).view(at::kFloat);
  }

 private:
  // A view as [panels, panel width, the words of one output]. For fp16 it has halves in place of words.
  at::Tensor ByOutput() const {
    if (matrix_.format != PanelFormat::kFp16) return lines_.transpose(1, 2);
    return lines_.view(at::kShort).view({lines_.size(0), -1, lines_.size(2)}).transpose(1, 2);
  }

  at::Tensor Compute(const at::Tensor& x, at::Tensor y, bool adds) const {
    const FloatRows inputs = RowsOf(x);
    const FloatRows outputs = RowsOf(y);
    const std::int64_t width = kernels_.panel_width;
    ParallelFor(lines_.size(0), [&](std::int64_t first, std::int64_t end) {
      PanelMatrix part = matrix_;
      part.data += first * part.panel_bytes;
      part.outputs = std::min(end * width, matrix_.outputs) - (first * width);
      kernels_.multiply(inputs, part, {outputs.data + (first * width), outputs.count, outputs.stride}, adds);
    });
    return y;
  }

  const Kernels& kernels_;
  at::Tensor lines_;
  c10::ScalarType type_;
  PanelMatrix matrix_;
};

}  // namespace

PanelFormat PanelFormatOf(c10::ScalarType type, Quant quant) {
  if (quant != Quant::kNone) return quant == Quant::kInt8 ? PanelFormat::kInt8 : PanelFormat::kInt4;
  if (type == at::kFloat) return PanelFormat::kFp32;
  return type == at::kBFloat16 ? PanelFormat::kBf16 : PanelFormat::kFp16;
}

FloatRows RowsOf(const at::Tensor& tensor) {
  // An axis of size one may have any stride.
  std::int64_t axis = tensor.dim() - 2;
  while (axis > 0 && tensor.size(axis) == 1) --axis;
  return {tensor.data_ptr<float>(), tensor.numel() / tensor.size(-1), tensor.stride(axis)};
}

std::unique_ptr<WeightMatrix> PanelPacker::Pack(const RowSource& source, Quant quant, c10::ScalarType type) {
  const std::int64_t width = kernels_->panel_width;
  const std::int64_t panels = (source.rows + width - 1) / width;
  const auto lines = static_cast<std::int64_t>(MatrixBytes(1, source.columns, quant, type)) / 4;
  return std::make_unique<PanelWeights>(
      *kernels_, TakeWords(panels * lines * width).view({panels, lines, width}), source, quant, type);
}

at::Tensor PanelPacker::TakeWords(std::int64_t count) {
  constexpr std::int64_t kBlockWords =
      (8 << 20) - 1024;  // Just under 32 MiB, which leaves room for a header.
  if (count > kBlockWords / 8) return at::empty({count}, at::kInt);
  if (!unused_.defined() || unused_.numel() < count) unused_ = at::empty({kBlockWords}, at::kInt);
  return std::exchange(unused_, unused_.slice(0, count)).narrow(0, 0, count);
}

}  // namespace regatta::runner
