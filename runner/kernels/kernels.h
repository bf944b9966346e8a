#pragma once

#include <cstdint>
#include <vector>

namespace regatta::runner {

// The CPU code of a language model's inference. PyTorch's operators reach a fraction of the memory's speed
// for one row of input, and have no fast 16-bit or quantised products on most CPUs.
//
// Activations are fp32. Weights and cached keys and values stay in their own format, and are widened in
// registers.

enum class PanelFormat : std::uint8_t { kFp32, kBf16, kFp16, kInt8, kInt4 };

// The int4 weights that share a scale and a zero point.
inline constexpr std::int64_t kInt4Group = 32;

// A matrix of outputs by inputs, laid out so that a product reads it once, in order.
//
// A panel holds `Kernels::panel_width` outputs, and is a sequence of lines. A line has a 32-bit word for each
// of those outputs, and the word holds consecutive inputs, the first in its lowest bits:
//
//   fp32  One weight.
//   bf16  Two weights.
//   fp16  Two weights too, but the line has all its outputs' first weights and then all their second ones.
//   int8  Four signed weights. The panel's first line holds each output's scale, in fp32.
//   int4  Eight values q. Each group's four lines follow a line of two bf16 numbers, a scale and a zero
//   point.
//         The weight is (q - 8) × scale + zero point.
//
// `inputs` fills whole words, or for int4 whole groups. The last panel is padded with finite values.
struct PanelMatrix {
  char* data = nullptr;
  std::int64_t panel_bytes = 0;  // From one panel to the next.
  std::int64_t outputs = 0;
  std::int64_t inputs = 0;
  PanelFormat format = PanelFormat::kFp32;
  bool stands_for_bf16 = false;  // Whether its quantised weights may be rounded to bf16 once they are scaled.
};

struct FloatRows {
  float* data = nullptr;
  std::int64_t count = 0;
  std::int64_t stride = 0;  // In floats.
};

// The functions for one instruction set. Each runs on the calling thread.
struct Kernels {
  const char* name;
  std::int64_t panel_width;
  bool multiplies_in_bf16;  // Whether many rows times a bf16 matrix use the CPU's bf16 instructions.

  // Sets y to x times the matrix's transpose, or adds that to it.
  void (*multiply)(FloatRows x, const PanelMatrix& matrix, FloatRows y, bool adds);
  // RMSNorm of one row.
  void (*normalize)(const float* x, const float* gain, float epsilon, std::int64_t width, float* y);
  // Sets `gate` to silu(gate) × up.
  void (*gate)(float* gate, const float* up, std::int64_t width);
  // Turns each pair (head[i], head[i + half]) by its angle, and scales it.
  void (*rotate)(float* head, const float* cosines, const float* sines, std::int64_t half, float scale);
  // Replaces the first `count` scores with their softmax.
  void (*softmax)(float* scores, std::int64_t count);
};

// Those that this CPU can run, the fastest first. They heed ATEN_CPU_CAPABILITY, as PyTorch's do.
std::vector<const Kernels*> UsableKernels();

}  // namespace regatta::runner
