#pragma once

#include "runner/catalog/catalog.h"

namespace regatta::runner {

// Times copies between the host and each visible GPU, and between each pair, one link at a time since they
// may share a switch. For the GPUs 0 and 1 it reports `host_link_0` and `peer_link_0_1`, each in its slower
// direction, and `copy_errors_0`.
void MeasureLinks(const Context& context, Seconds each);

}  // namespace regatta::runner
