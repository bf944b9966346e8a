#include <ATen/ATen.h>
#include <gmock/gmock.h>

#include "runner/kernels/kernels.h"
#include "runner/nn/attention.h"
#include "runner/nn/panel_weights.h"

namespace regatta::runner {
namespace {

double ErrorShare(const at::Tensor& found, const at::Tensor& expected) {
  return ((found - expected).norm() / expected.norm()).item<double>();
}

// Each test runs on every instruction set that this CPU has.
class KernelsTest : public testing::TestWithParam<const Kernels*> {
 protected:
  void SetUp() override { at::manual_seed(1); }

  static void ExpectRightProducts(Quant quant, c10::ScalarType type, std::int64_t outputs,
                                  std::int64_t inputs) {
    const at::Tensor weights = at::randn({outputs, inputs}).to(type);
    const RowSource source{outputs, inputs, [&](std::int64_t first, std::int64_t count) {
                             return weights.narrow(0, first, count);
                           }};
    const auto matrix = PanelPacker(*GetParam()).Pack(source, quant, type);
    const at::Tensor rounded = Dequantize(Quantize(weights, quant));
    // Scaled weights that are rounded to bf16 are off by 0.2% at most.
    const bool rounds = quant != Quant::kNone && type == at::kBFloat16 && GetParam()->multiplies_in_bf16;
    const double tolerance = rounds ? 3e-3 : 1e-5;
    for (const std::int64_t rows : {1, 2, 3, 4, 5, 13, 200}) {
      SCOPED_TRACE(testing::Message() << rows << " rows by " << inputs << " inputs in " << type << ", quant "
                                      << static_cast<int>(quant));
      // With bf16 instructions the inputs are rounded too, so these are exact in bf16.
      const at::Tensor x =
          at::randn({rows, inputs + 2}).to(at::kBFloat16).to(at::kFloat).narrow(1, 1, inputs);
      const at::Tensor expected = x.mm(rounded.t());
      EXPECT_LT(ErrorShare(matrix->Multiply(x), expected), tolerance);
      EXPECT_LT(ErrorShare(matrix->MultiplyAdd(x, at::ones({rows, outputs})), expected + 1), tolerance);
    }
    if (quant == Quant::kInt4) return;
    const at::Tensor ids = at::randint(outputs, {2, 3}, at::kLong);
    EXPECT_TRUE(matrix->Rows(ids).equal(at::embedding(rounded, ids)));
  }
};

TEST_P(KernelsTest, MultiplyByEachFormatAtAnySize) {
  for (const c10::ScalarType type : {at::kFloat, at::kBFloat16, at::kHalf}) {
    ExpectRightProducts(Quant::kNone, type, 3, 2);
    ExpectRightProducts(Quant::kNone, type, 75, 1066);
  }
  for (const Quant quant : {Quant::kInt8, Quant::kInt4}) {
    ExpectRightProducts(quant, at::kFloat, 64, 32);
    ExpectRightProducts(quant, at::kFloat, 75, 4192);
    ExpectRightProducts(quant, at::kBFloat16, 75, 4192);
  }
}

TEST_P(KernelsTest, ComputeTheStepsBetweenProducts) {
  for (const std::int64_t width : {1, 16, 77}) {
    const at::Tensor x = at::randn({width}) * 30;
    const at::Tensor other = at::randn({width});
    const at::Tensor y = x.clone();
    GetParam()->softmax(y.data_ptr<float>(), width);
    EXPECT_LT(ErrorShare(y, x.softmax(0)), 1e-6);
    GetParam()->gate(y.copy_(x).data_ptr<float>(), other.data_ptr<float>(), width);
    EXPECT_TRUE(y.allclose(at::silu(x) * other, 1e-5, 1e-12));
    GetParam()->normalize(x.data_ptr<float>(), other.data_ptr<float>(), 1, width, y.data_ptr<float>());
    EXPECT_LT(ErrorShare(y, x * (x.square().mean() + 1).rsqrt() * other), 1e-6);
  }
}

TEST_P(KernelsTest, AttendFromTheCacheAsWithoutOne) {
  constexpr std::int64_t kTokens = 103;
  const AttentionInputs all{at::randn({2, kTokens, 10 * 20}), at::randn({2, kTokens, 2 * 20}),
                            at::randn({2, kTokens, 2 * 20})};
  const at::Tensor angles = at::randn({kTokens, 10});
  const at::Tensor expected = AttendWithoutCache(all, {angles.cos(), angles.sin()});
  for (const auto& [type, tolerance] :
       {std::pair(at::kFloat, 1e-5), {at::kHalf, 2e-3}, {at::kBFloat16, 2e-2}}) {
    const auto cache = MakePanelCache(
        {.layers = 2, .sequences = 2, .heads = 2, .positions = kTokens, .head_size = 20}, *GetParam(), type);
    for (const auto& [start, tokens] : {std::pair(0, 50), {50, 51}, {101, 1}, {102, 1}}) {
      const at::Tensor places = at::arange(start, start + tokens, at::kLong);
      const auto part = [&](const at::Tensor& x) { return x.index_select(1, places); };
      const at::Tensor some = angles.narrow(0, start, tokens);
      const at::Tensor found = cache->Attend(1, {part(all.queries), part(all.keys), part(all.values)},
                                             {some.cos(), some.sin()}, {.first = start});
      EXPECT_LT(ErrorShare(found, part(expected)), tolerance) << c10::toString(type) << " at " << start;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, KernelsTest, testing::ValuesIn(UsableKernels()),
                         [](const auto& each) { return each.param->name; });

}  // namespace
}  // namespace regatta::runner
