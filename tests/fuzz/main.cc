// One libFuzzer program for every parser. FUZZ_TARGET chooses among them.

#include <cstdint>

#include "base/error.h"
#include "runner/harness/failure.h"
#include "system/home.h"
#include "tests/fuzz/targets.h"
#include "tests/support/scratch.h"

std::filesystem::path regatta::fuzz::AsFile(const std::string& bytes) {
  static const Scratch kScratch;
  std::filesystem::remove(kScratch.path() / "input");
  return kScratch.Write("input", bytes);
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  namespace fuzz = regatta::fuzz;
  static const auto kTarget = [] {
    fuzz::Targets targets = fuzz::TypedTargets();
    targets.merge(fuzz::OutputTargets());
    targets.merge(fuzz::RunnerTargets());
    return targets.at(regatta::EnvironmentVariable("FUZZ_TARGET"));
  }();
  try {
    kTarget({data, data + size});
    return 0;
  } catch (const regatta::Error&) {
    return 0;
  } catch (const regatta::runner::Failure&) {
    return 0;
  }
}
