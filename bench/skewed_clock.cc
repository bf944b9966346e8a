// Preloaded, it moves a process's wall clock by the seconds in the file that SKEWED_CLOCK names, an 8-byte
// integer that may change at any time.

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/time.h>

#include <cstdint>
#include <cstdlib>
#include <ctime>

namespace {

std::int64_t Skew() {
  static const void* const kMapped = [] {
    const char* path = std::getenv("SKEWED_CLOCK");
    const int file = path != nullptr ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    return mmap(nullptr, sizeof(std::int64_t), PROT_READ, MAP_SHARED, file, 0);
  }();
  return kMapped != MAP_FAILED ? *static_cast<const volatile std::int64_t*>(kMapped) : 0;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name): libc's
// names.
extern "C" int clock_gettime(clockid_t clock, timespec* time) {
  static const auto kReal =
      reinterpret_cast<int (*)(clockid_t, timespec*)>(dlsym(RTLD_NEXT, "clock_gettime"));
  const int status = kReal(clock, time);
  if (status == 0 && clock == CLOCK_REALTIME) time->tv_sec += Skew();
  return status;
}

extern "C" int gettimeofday(timeval* time, void* /*zone*/) {
  timespec now{};
  const int status = clock_gettime(CLOCK_REALTIME, &now);
  *time = {.tv_sec = now.tv_sec, .tv_usec = static_cast<suseconds_t>(now.tv_nsec / 1000)};
  return status;
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
