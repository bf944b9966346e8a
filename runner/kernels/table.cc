#include "runner/kernels/elementwise.h"
#include "runner/kernels/few_rows.h"
#include "runner/kernels/many_rows.h"

namespace regatta::runner::REGATTA_ISA {
namespace {

template <PanelFormat kFormat>
void MultiplyIn(FloatRows x, const PanelMatrix& matrix, FloatRows y, bool adds) {
  (x.count <= kFewRows ? MultiplyUpToFewRows<kFormat> : MultiplyManyRows<kFormat>)(x, matrix, y, adds);
}

void Multiply(FloatRows x, const PanelMatrix& matrix, FloatRows y, bool adds) {
  using enum PanelFormat;
  constexpr std::array kByFormat = {MultiplyIn<kFp32>, MultiplyIn<kBf16>, MultiplyIn<kFp16>,
                                    MultiplyIn<kInt8>, MultiplyIn<kInt4>};
  kByFormat[static_cast<std::size_t>(matrix.format)](x, matrix, y, adds);
}

}  // namespace

Kernels MakeKernels() {  // NOLINT(misc-use-internal-linkage): kernels.cc declares each namespace's.
  return {.name = REGATTA_ISA_NAME,
          .panel_width = kPanelWidth,
          .multiplies_in_bf16 = kHasBf16Products,
          .multiply = Multiply,
          .normalize = Normalize,
          .gate = Gate,
          .rotate = Rotate,
          .softmax = Softmax};
}

}  // namespace regatta::runner::REGATTA_ISA
