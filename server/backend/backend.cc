#include "server/backend/backend.h"

namespace regatta {

std::string AuthorizationOf(const grpc::ServerContextBase& context) {
  const auto header = context.client_metadata().find("authorization");
  return header == context.client_metadata().end()
             ? ""
             : std::string(header->second.data(), header->second.size());
}

}  // namespace regatta
