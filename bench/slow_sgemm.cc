// Preloaded, this plants faults in fp32 products. By default each takes 3% longer, which ab.py must catch.
// SGEMM_TIME_FACTOR sets another factor, SGEMM_SLOW_AFTER the seconds before it applies, and SGEMM_FLIP_EVERY
// flips the lowest bit of one element in every so many products.

#include <dlfcn.h>

#include <chrono>
#include <cstdlib>

namespace {

double Setting(const char* name, double otherwise) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::strtod(text, nullptr) : otherwise;
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): Fortran's name for it.
extern "C" void sgemm_(void* transpose_a, void* transpose_b, void* m, void* n, void* k, void* alpha, void* a,
                       void* lda, void* b, void* ldb, void* beta, void* c, void* ldc) {
  using Clock = std::chrono::steady_clock;
  static auto* const kReal = reinterpret_cast<decltype(&sgemm_)>(dlsym(RTLD_NEXT, "sgemm_"));
  static const double kFactor = Setting("SGEMM_TIME_FACTOR", 1.03);
  static const auto kSlowFrom = Clock::now() + std::chrono::duration<double>(Setting("SGEMM_SLOW_AFTER", 0));
  static const auto kFlipEvery = static_cast<long>(Setting("SGEMM_FLIP_EVERY", 0));
  static long products = 0;
  const Clock::time_point start = Clock::now();
  kReal(transpose_a, transpose_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
  if (kFlipEvery > 0 && ++products % kFlipEvery == 0) *static_cast<unsigned char*>(c) ^= 1U;
  const auto end = start + ((Clock::now() - start) * kFactor);
  while (start >= kSlowFrom && Clock::now() < end) {
  }
}
