#include <ATen/ATen.h>
#include <gtest/gtest.h>

#include "runner/nn/winograd.h"

namespace regatta::runner {
namespace {

double RelativeError(const at::Tensor& found, const at::Tensor& exact) {
  return ((found - exact).norm() / exact.norm()).item<double>();
}

void ExpectSameAsDirect(std::int64_t height, std::int64_t width, std::int64_t padding) {
  SCOPED_TRACE(testing::Message() << height << "×" << width << " with padding " << padding);
  const at::Tensor x = at::randn({3, 8, height, width}).requires_grad_();
  const at::Tensor weight = at::randn({12, 8, 3, 3}).requires_grad_();
  const at::Tensor exact = at::conv2d(x.to(at::kDouble), weight.to(at::kDouble), {}, 1, padding);
  const at::Tensor of_output = at::randn(exact.sizes());
  exact.backward(of_output);
  const at::Tensor of_x = std::exchange(x.mutable_grad(), {});
  const at::Tensor of_weight = std::exchange(weight.mutable_grad(), {});

  const at::Tensor y = WinogradConvolution(x, weight, padding);
  y.backward(of_output);
  EXPECT_LT(RelativeError(y, exact), 1e-5);
  EXPECT_LT(RelativeError(x.grad(), of_x), 1e-5);
  EXPECT_LT(RelativeError(weight.grad(), of_weight), 1e-5);
  EXPECT_TRUE(WinogradInference(x, WinogradKernel(weight), padding).equal(y));
}

TEST(WinogradTest, GivesTheDirectOutputAndGradientsWhateverIsLeftOverFromTheTiles) {
  at::manual_seed(0);
  for (const std::int64_t padding : {0, 1}) {
    for (std::int64_t height = 3; height <= 11; ++height) ExpectSameAsDirect(height, 14 - height, padding);
  }
  ExpectSameAsDirect(1, 1, 1);
}

TEST(WinogradTest, LeavesOtherKernelsStridesAndSmallWorkToTheDirectWay) {
  const at::Tensor x = at::empty({8, 64, 28, 28});
  const at::Tensor weight = at::empty({64, 64, 3, 3});
  EXPECT_TRUE(SuitsWinograd(x, weight, 1, 1));
  EXPECT_FALSE(SuitsWinograd(x, weight, 2, 1));
  EXPECT_FALSE(SuitsWinograd(x, at::empty({64, 64, 1, 1}), 1, 0));
  EXPECT_FALSE(SuitsWinograd(x, at::empty({66, 64, 3, 3}), 1, 1));
  EXPECT_FALSE(SuitsWinograd(at::empty({1, 64, 7, 7}), weight, 1, 1));
}

}  // namespace
}  // namespace regatta::runner
