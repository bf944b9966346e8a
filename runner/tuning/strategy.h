#pragma once

#include <string>

namespace regatta::runner {

// One way of computing a model's step. All of them compute the same function. With nothing set it is `eager`.
struct Strategy {
  // The inverse of Name. Throws `bad-input` for any other text.
  static Strategy Named(const std::string& name);
  // Such as "eager" or "fused+channels-last+graph".
  std::string Name() const;

  // Whether the step's operators are recorded once, and replayed from then on.
  bool captures() const { return compiled || graph; }
  bool operator==(const Strategy&) const = default;

  bool fused = false;    // The runner picks its own operators.
  bool kernels = false;  // A language model's inference takes those of runner/kernels/.
  bool channels_last = false;
  bool winograd = false;  // For 3×3 convolutions in fp32 on a CPU. It cannot be captured.
  bool blas = false;  // Inference multiplies through the BLAS, where it would pack its weights for oneDNN.
  bool compiled = false;  // By Inductor.
  bool graph = false;     // A CUDA graph or, on other devices, a frozen trace.
};

}  // namespace regatta::runner
