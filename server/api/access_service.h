#pragma once

#include <memory>

#include "regatta/v1/access_service.pb.h"
#include "server/backend/backend.h"
#include "server/backend/unary_service.h"

namespace regatta {

// access_service.proto says what each call does.
std::unique_ptr<UnaryService> MakeAccessService(const Backend& backend);

// What CreateToken does, for a caller who has been let in.
v1::CreateTokenResponse MakeToken(store::Database& database, Endpoint server,
                                  const v1::CreateTokenRequest& request);

// For the audit trail.
std::string DescribeToken(const v1::Credential& token);

}  // namespace regatta
