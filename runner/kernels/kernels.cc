#include "runner/kernels/kernels.h"

#include <ATen/Version.h>

#include <string>

namespace regatta::runner {

// The build compiles table.cc once for each of these.
namespace baseline {
Kernels MakeKernels();
}
#ifdef REGATTA_HAS_X86_KERNELS
namespace avx2 {
Kernels MakeKernels();
}
namespace avx512 {
Kernels MakeKernels();
}
namespace avx512_bf16 {
Kernels MakeKernels();
}
#endif

std::vector<const Kernels*> UsableKernels() {
  std::vector<const Kernels*> usable;
#ifdef REGATTA_HAS_X86_KERNELS
  const std::string capability = at::get_cpu_capability();
  if (capability == "AVX512" && __builtin_cpu_supports("avx512bf16")) {
    static const Kernels kAvx512Bf16 = avx512_bf16::MakeKernels();
    usable.push_back(&kAvx512Bf16);
  }
  if (capability == "AVX512") {
    static const Kernels kAvx512 = avx512::MakeKernels();
    usable.push_back(&kAvx512);
  }
  if (capability == "AVX512" || capability == "AVX2") {
    static const Kernels kAvx2 = avx2::MakeKernels();
    usable.push_back(&kAvx2);
  }
#endif
  static const Kernels kBaseline = baseline::MakeKernels();
  usable.push_back(&kBaseline);
  return usable;
}

}  // namespace regatta::runner
