#pragma once

#include <grpcpp/grpcpp.h>

#include "server/backend/backend.h"

namespace regatta {

// The library's reflection service parses whatever it is sent, so a call that comes over TLS,
// as any from beyond loopback does, is cancelled before that unless it has a credential.
void GuardReflection(const Backend& backend, grpc::ServerBuilder& builder);

}  // namespace regatta
