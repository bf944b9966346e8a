#pragma once

#include "regatta/v1/rental.pb.h"
#include "rpc/endpoint.h"

namespace regatta {

// Throws if it is known from the server's advertised addresses that the provider's machines could reach none.
// It may wait for a name to be resolved. A firewall in between goes unnoticed.
void CheckReachable(const Endpoint& advertised, const v1::Provider& provider);

}  // namespace regatta
