// Preloaded, this makes each fp32 product take 3% longer. It is the regression that ab.py must catch.

#include <dlfcn.h>

#include <chrono>

// NOLINTNEXTLINE(readability-identifier-naming): Fortran's name for it.
extern "C" void sgemm_(void* transpose_a, void* transpose_b, void* m, void* n, void* k, void* alpha, void* a,
                       void* lda, void* b, void* ldb, void* beta, void* c, void* ldc) {
  using Clock = std::chrono::steady_clock;
  static auto* const kReal = reinterpret_cast<decltype(&sgemm_)>(dlsym(RTLD_NEXT, "sgemm_"));
  const Clock::time_point start = Clock::now();
  kReal(transpose_a, transpose_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
  const auto end = start + ((Clock::now() - start) * 1.03);
  while (Clock::now() < end) {
  }
}
