// Under TSan, Abseil's header leaves this to the library, and the prebuilt one has it inlined away.

#include <absl/synchronization/mutex.h>

#ifdef ABSL_HAVE_THREAD_SANITIZER
void absl::Mutex::Dtor() { ABSL_TSAN_MUTEX_DESTROY(this, __tsan_mutex_not_static); }
#endif
