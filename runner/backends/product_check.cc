#include "runner/backends/product_check.h"

#include <ATen/ATen.h>

#include "runner/harness/failure.h"

namespace regatta::runner {
namespace {

// For the largest error, as a share of an element's expected size. That of fp32 is tight enough to catch
// TF32.
double Tolerance(const std::string& dtype) {
  if (dtype == "int8") return 0;
  if (dtype == "fp64") return 1e-11;
  if (dtype == "fp32") return 2e-4;
  return dtype == "bf16" || dtype == "fp8" ? 0.1 : 0.02;  // An fp8 product is rounded to bf16.
}

}  // namespace

void CheckProduct(const at::Tensor& a, const at::Tensor& b, const at::Tensor& product,
                  const std::string& dtype) {
  constexpr std::int64_t kAllRowsUpTo = 1024;
  constexpr std::int64_t kSampledRows = 256;
  const std::int64_t n = a.size(0);
  const at::Tensor rows = n <= kAllRowsUpTo ? at::arange(n, at::kLong)
                                            : at::linspace(0, n - 1, kSampledRows, at::kDouble).to(at::kLong);
  // The rows are picked as bytes, since index_select does not take every one-byte type.
  const at::Tensor left = a.cpu().view(at::kByte).index_select(0, rows).view(a.scalar_type()).to(at::kDouble);
  const at::Tensor right = b.cpu().to(at::kDouble);
  const at::Tensor found = product.cpu();
  if (!found.isfinite().all().item<bool>())
    throw Failure(kWrongOutput, "the product has elements that are not finite");

  const at::Tensor expected = left.mm(right);
  const auto size = expected.square().mean().sqrt().item<double>();
  const double error =
      (found.index_select(0, rows).to(at::kDouble) - expected).abs().max().item<double>() / size;
  if (error > Tolerance(dtype)) {
    throw Failure(kWrongOutput, "the product differs from an fp64 one by ", error,
                  " of an element's size, and ", dtype, " allows ", Tolerance(dtype));
  }
}

}  // namespace regatta::runner
