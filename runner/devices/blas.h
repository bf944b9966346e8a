#pragma once

#include <ATen/core/Tensor.h>

#include <string>
#include <vector>

namespace regatta::runner {

// A BLAS library, whose functions are looked up at run time.
class Blas {
 public:
  static std::vector<std::string> Names();

  // The library that PyTorch uses, which is known only once PyTorch is loaded.
  Blas();
  // Loads one of the Names, or a path, which has a slash. A name that the machine lacks is `unsupported`.
  explicit Blas(const std::string& library);

  // Such as "OpenBLAS 0.3.34", and the code path that it chose. Each is empty if it cannot be told.
  std::string Name() const;
  std::string Kernel() const;
  std::string MklKernel() const;

  void SetThreads(int threads) const;
  // Whether it is an OpenBLAS that takes its threads from OpenMP.
  bool FollowsOpenMp() const;

  // For contiguous square matrices of fp32 or fp64.
  void Multiply(const at::Tensor& a, const at::Tensor& b, const at::Tensor& product) const;

 private:
  template <typename Function>
  Function* Find(const char* name) const;

  void* handle_;
  void* sgemm_ = nullptr;
  void* dgemm_ = nullptr;
};

}  // namespace regatta::runner
