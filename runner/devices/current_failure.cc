#include "runner/devices/current_failure.h"

#include <c10/util/Exception.h>

#include <algorithm>
#include <array>

namespace regatta::runner {
namespace {

// Only CUDA has a type for running out of memory, and few operators have one for a missing dtype. host.py
// has the same words for memory.
constexpr std::array kOutOfMemoryWords = {
    "out of memory",               // CUDA and MPS
    "can't allocate memory",       // The CPU
    "Invalid buffer size",         // MPS, for one tensor above Metal's limit
    "Allocation failed for size",  // Gaudi
    "RESOURCE_EXHAUSTED",          // XLA
};
constexpr std::array kUnsupportedWords = {"not implemented for", "not currently implemented for",
                                          "only supported on CUDA devices with compute capability",
                                          "CUBLAS_STATUS_NOT_SUPPORTED"};

Failure FailureByWords(const std::string& message) {
  const auto says = [&](const char* words) { return message.find(words) != std::string::npos; };
  if (std::ranges::any_of(kOutOfMemoryWords, says)) return Failure(kOutOfMemory, message);
  return Failure(std::ranges::any_of(kUnsupportedWords, says) ? kUnsupported : "error", message);
}

}  // namespace

Failure CurrentFailure() {
  try {
    throw;
  } catch (const Failure& failure) {
    return failure;
  } catch (const std::bad_alloc&) {
    return Failure(kOutOfMemory, "the host is out of memory");
  } catch (const c10::Error& error) {
    return FailureByWords(error.what_without_backtrace());
  } catch (const std::exception& error) {
    return FailureByWords(error.what());
  }
}

}  // namespace regatta::runner
