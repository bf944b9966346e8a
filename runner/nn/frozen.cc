#include "runner/nn/frozen.h"

#include <ATen/ATen.h>
#include <ATen/autocast_mode.h>

#include <array>

#include "runner/nn/onednn.h"
#include "runner/nn/winograd.h"

namespace regatta::runner {
namespace {

using Scalars = c10::List<std::optional<at::Scalar>>;

at::Tensor InPrecision(const at::Tensor& tensor) {
  const c10::DeviceType device = tensor.device().type();
  return at::autocast::is_autocast_enabled(device)
             ? tensor.detach().to(at::autocast::get_autocast_dtype(device))
             : tensor.detach();
}

bool Packs(const at::Tensor& weight) {
  return weight.is_cpu() && OneDnnComputes(weight.scalar_type()).value_or(false);
}

const char* NameOf(Activation activation) {
  return std::array{"none", "relu", "gelu"}.at(static_cast<std::size_t>(activation));
}

// For GELU, the exact function and not its approximation.
constexpr const char* kAlgorithm = "none";

std::vector<std::int64_t> Twice(std::int64_t value) { return {value, value}; }

}  // namespace

FrozenLinear::FrozenLinear(const at::Tensor& weight, const at::Tensor& bias, const at::Tensor& example,
                           bool blas)
    : weight_(InPrecision(weight)), bias_(InPrecision(bias)) {
  if (!blas && Packs(weight_))
    weight_ = CallOneDnn("_reorder_linear_weight", {weight_, example.numel() / example.size(-1)}).toTensor();
}

at::Tensor FrozenLinear::operator()(const at::Tensor& x, Activation activation) const {
  if (!weight_.is_mkldnn()) {
    at::Tensor y = at::linear(x, weight_, bias_);
    return activation == Activation::kGelu ? at::gelu_(y) : Epilogue{.activation = activation}(y);
  }
  return CallOneDnn("_linear_pointwise",
                    {InPrecision(x), weight_, bias_, NameOf(activation), Scalars(), kAlgorithm})
      .toTensor();
}

FrozenConvolution::FrozenConvolution(const at::Tensor& weight, const at::Tensor& bias, std::int64_t stride,
                                     std::int64_t padding, const at::Tensor& example, bool winograd)
    : weight_(InPrecision(weight)),
      bias_(InPrecision(bias)),
      stride_(Twice(stride)),
      padding_(Twice(padding)),
      winograd_(winograd) {
  if (winograd) {
    weight_ = WinogradKernel(weight_);
  } else if (Packs(weight_)) {
    weight_ =
        CallOneDnn("_reorder_convolution_weight", {weight_, padding_, stride_, Twice(1), 1, example.sizes()})
            .toTensor();
  }
}

at::Tensor FrozenConvolution::operator()(const at::Tensor& x, Pass pass, const Epilogue& epilogue) const {
  if (winograd_) return epilogue(WinogradInference(x, weight_, padding_[0]).add_(bias_.view({-1, 1, 1})));
  if (!weight_.is_mkldnn()) return epilogue(at::conv2d(x, weight_, bias_, stride_, padding_));
  const at::Tensor input = InPrecision(x).contiguous(at::MemoryFormat::ChannelsLast);
  const char* activation = NameOf(epilogue.activation);
  const auto convolve = [&](const char* then) {
    return CallOneDnn("_convolution_pointwise",
                      {input, weight_, bias_, padding_, stride_, Twice(1), 1, then, Scalars(), kAlgorithm})
        .toTensor();
  };
  if (!epilogue.residual.defined()) return convolve(activation);
  // The packed operator below cannot be traced.
  if (pass.compiled) return epilogue(convolve(NameOf(Activation::kNone)));
  return CallOneDnn("_convolution_pointwise_.binary",
                    {epilogue.residual, input, weight_, bias_, padding_, stride_, Twice(1), 1, "add", 1.0,
                     activation, Scalars(), kAlgorithm})
      .toTensor();
}

}  // namespace regatta::runner
