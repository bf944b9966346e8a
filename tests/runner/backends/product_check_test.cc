#include <ATen/ATen.h>

#include "runner/backends/product.h"
#include "runner/backends/product_check.h"
#include "tests/support/refusal.h"

namespace regatta::runner {
namespace {

TEST(ProductCheck, CatchesOneWrongElementAndALowerPrecision) {
  at::manual_seed(1);
  const at::Tensor a = at::randn({200, 200});
  const at::Tensor b = at::randn({200, 200});
  const at::Tensor product = a.mm(b);
  EXPECT_NO_THROW(CheckProduct(a, b, product, "fp32"));

  // fp16 has the ten bits that TF32 has.
  const at::Tensor rounded = a.to(at::kHalf).to(at::kFloat).mm(b.to(at::kHalf).to(at::kFloat));
  EXPECT_NO_THROW(CheckProduct(a, b, rounded, "tf32"));
  EXPECT_REFUSED(CheckProduct(a, b, rounded, "fp32"), "differs from an fp64 one");

  product[199][3] += 1;
  EXPECT_REFUSED(CheckProduct(a, b, product, "fp32"), "differs from an fp64 one");
  product[199][3] = NAN;
  EXPECT_REFUSED(CheckProduct(a, b, product, "fp32"), "not finite");
}

// A CPU only emulates fp8, which is enough to show that the operator is called rightly.
TEST(ProductCheck, PassesOneByteProductsAndCatchesOneThatWasNeverWritten) {
  for (const at::ScalarType type : {at::kChar, at::kFloat8_e4m3fn}) {
    const std::string name = type == at::kChar ? "int8" : "fp8";
    const Factors factors = RandomFactors(64, type, at::kCPU);
    at::Tensor product = factors.UnwrittenProduct();
    EXPECT_REFUSED(CheckProduct(factors.a, factors.b, product, name), "the product");
    factors.MultiplyInto(product);
    EXPECT_NO_THROW(CheckProduct(factors.a, factors.b, product, name));
    product[5][7] += 2;
    EXPECT_REFUSED(CheckProduct(factors.a, factors.b, product, name), "differs from an fp64 one");
  }
}

}  // namespace
}  // namespace regatta::runner
