// sgemm_loop N THREADS SECONDS
//
// The fastest that a program can get from OpenBLAS: nothing but cblas_sgemm and a clock. Prints GFLOP/s.

#include <cblas.h>

#include <chrono>
#include <cstdlib>
#include <iostream>
#include <memory>
#include <random>
#include <string>

namespace {

using Seconds = std::chrono::duration<double>;
using Matrix = std::unique_ptr<float, void (*)(void*)>;

// Aligned as PyTorch's tensors are, which std::vector is not.
Matrix RandomMatrix(int n, std::mt19937& random) {
  constexpr std::size_t kAlignment = 64;
  const std::size_t size = static_cast<std::size_t>(n) * n;
  Matrix matrix(static_cast<float*>(
                    std::aligned_alloc(kAlignment, ((size * sizeof(float) / kAlignment) + 1) * kAlignment)),
                std::free);
  std::normal_distribution<float> normal;
  for (std::size_t i = 0; i < size; ++i) matrix.get()[i] = normal(random);
  return matrix;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  const int n = std::stoi(argv[1]);
  openblas_set_num_threads(std::stoi(argv[2]));
  const Seconds duration(std::stod(argv[3]));

  std::mt19937 random(std::random_device{}());
  const Matrix a = RandomMatrix(n, random);
  const Matrix b = RandomMatrix(n, random);
  const Matrix c = RandomMatrix(n, random);
  const auto rate_over = [&](Seconds span) {
    const auto start = std::chrono::steady_clock::now();
    double products = 0;
    Seconds elapsed{};
    for (; elapsed < span; elapsed = std::chrono::steady_clock::now() - start) {
      cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, a.get(), n, b.get(), n, 0, c.get(),
                  n);
      ++products;
    }
    return products * 2 * n * n * n / 1e9 / elapsed.count();
  };
  rate_over(duration / 5);
  std::cout << rate_over(duration) << "\n";
}
