#pragma once

#include "regatta/v1/access_service.grpc.pb.h"
#include "server/backend/backend.h"

namespace regatta {

// access_service.proto says what each call does.
class AccessService final : public v1::AccessService::CallbackService {
 public:
  explicit AccessService(const Backend& backend) : backend_(backend) {}

 private:
  using Context = grpc::CallbackServerContext;
  using Reactor = grpc::ServerUnaryReactor;

  Reactor* GetCaller(Context* context, const v1::GetCallerRequest* request,
                     v1::GetCallerResponse* response) override;
  Reactor* RedeemToken(Context* context, const v1::RedeemTokenRequest* request,
                       v1::RedeemTokenResponse* response) override;
  Reactor* CreateToken(Context* context, const v1::CreateTokenRequest* request,
                       v1::CreateTokenResponse* response) override;
  Reactor* ListTokens(Context* context, const v1::ListTokensRequest* request,
                      v1::ListTokensResponse* response) override;
  Reactor* RevokeToken(Context* context, const v1::RevokeTokenRequest* request,
                       v1::RevokeTokenResponse* response) override;
  Reactor* ListAudit(Context* context, const v1::ListAuditRequest* request,
                     v1::ListAuditResponse* response) override;

  const Backend& backend_;
};

// What CreateToken does, for a caller who has been let in.
v1::CreateTokenResponse MakeToken(store::Database& database, Endpoint server,
                                  const v1::CreateTokenRequest& request);

// For the audit trail.
std::string DescribeToken(const v1::Credential& token);

}  // namespace regatta
