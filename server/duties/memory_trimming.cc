#include "server/duties/duties.h"

#ifdef __GLIBC__
#include <malloc.h>
#endif

namespace regatta {

Duty StartMemoryTrimming() {
  return {"give memory back", std::chrono::minutes(1), [] {
#ifdef __GLIBC__
            // glibc otherwise keeps the memory that a big job or a burst of results once needed.
            malloc_trim(0);
#endif
            return false;
          }};
}

}  // namespace regatta
