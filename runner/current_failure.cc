#include "runner/current_failure.h"

#include <c10/util/Exception.h>

namespace regatta::runner {

Failure CurrentFailure() {
  try {
    throw;
  } catch (const Failure& failure) {
    return failure;
  } catch (const std::bad_alloc&) {
    return Failure(kOutOfMemory, "the host is out of memory");
  } catch (const c10::Error& error) {
    // Only CUDA has a type for running out of memory, and few operators have one for a missing dtype.
    const std::string message = error.what_without_backtrace();
    const auto says = [&](const char* words) { return message.find(words) != std::string::npos; };
    if (says("out of memory") || says("can't allocate memory")) return Failure(kOutOfMemory, message);
    if (says("not implemented for") || says("not currently implemented for"))
      return Failure(kUnsupported, message);
    return Failure("error", message);
  } catch (const std::exception& error) {
    return Failure("error", error.what());
  }
}

}  // namespace regatta::runner
