#include "server/api/access_service.h"

#include "base/durations.h"
#include "base/error.h"
#include "core/types/labels.h"
#include "server/store/access/audit.h"
#include "server/store/access/credentials.h"
#include "server/store/access/sign_ins.h"

namespace regatta {

v1::CreateTokenResponse MakeToken(store::Database& database, Endpoint server,
                                  const v1::CreateTokenRequest& request) {
  constexpr std::int64_t kLongestSeconds = std::int64_t{100} * 365 * 24 * 3600;
  CheckNewToken(request.credential());
  std::optional<std::chrono::milliseconds> lifetime;
  if (request.ttl().seconds() < 0 || request.ttl().seconds() > kLongestSeconds)
    throw Invalid("a token may last a hundred years");
  if (request.has_ttl())
    lifetime = std::max(std::chrono::ceil<std::chrono::milliseconds>(FromProto(request.ttl())),
                        std::chrono::milliseconds(1));
  const store::Issued issued = store::CreateToken(database, request.credential(), lifetime);
  server.secret = issued.secret;
  v1::CreateTokenResponse response;
  *response.mutable_credential() = issued.credential;
  response.set_token(server.Token());
  return response;
}

std::string DescribeToken(const v1::Credential& token) {
  return fmt::format("token {} for {} as {}{}{}", token.id(), token.name(), token.role(),
                     token.may_run_code() ? ", with code" : "", token.may_rent() ? ", with renting" : "");
}

std::unique_ptr<UnaryService> MakeAccessService(const Backend& backend) {
  auto service = std::make_unique<UnaryService>(backend);

  service->Add<v1::GetCallerRequest, v1::GetCallerResponse>(
      Permission::kAnyCredential,
      [](const Caller& caller, const v1::GetCallerRequest&, v1::GetCallerResponse& response) {
        *response.mutable_credential() = caller.credential();
      });

  service->Add<v1::RedeemTokenRequest, v1::RedeemTokenResponse>(
      Permission::kAnyCredential, [&backend](const Caller& caller, const v1::RedeemTokenRequest& request,
                                             v1::RedeemTokenResponse& response) {
        const v1::Credential& token = caller.credential();
        if (!token.has_uses_left())
          throw Invalid("that is somebody's own credential, which cannot be traded again");
        const bool for_agent = token.role() == "agent";
        if (for_agent == request.identity().empty())
          throw Invalid("that token is {}", for_agent ? "an agent's, for `regatta-agent join`"
                                                      : "a person's, for `regatta login`");
        if (for_agent && !IsLabelWord(request.name()))
          throw Invalid("'{}' cannot be an agent's name", request.name());
        const store::Issued issued =
            store::RedeemToken(backend.database, token.id(),
                               for_agent ? std::optional(AgentIdOf(request.identity())) : std::nullopt,
                               for_agent ? request.name() : "");
        caller.Record(for_agent ? "join" : "login", DescribeToken(issued.credential));
        *response.mutable_credential() = issued.credential;
        response.set_secret(issued.secret);
      });

  service->Add<v1::CreateSignInCodeRequest, v1::CreateSignInCodeResponse>(
      Permission::kView, [&backend](const Caller& caller, const v1::CreateSignInCodeRequest&,
                                    v1::CreateSignInCodeResponse& response) {
        response.set_code(store::CreateSignInCode(backend.database, caller.credential().id()));
      });

  service->Add<v1::CreateTokenRequest, v1::CreateTokenResponse>(
      Permission::kAdminister, [&backend](const Caller& caller, const v1::CreateTokenRequest& request,
                                          v1::CreateTokenResponse& response) {
        response = MakeToken(backend.database, backend.advertised, request);
        caller.Record("create-token", DescribeToken(response.credential()));
      });

  service->Add<v1::ListTokensRequest, v1::ListTokensResponse>(
      Permission::kAdminister,
      [&backend](const Caller&, const v1::ListTokensRequest& request, v1::ListTokensResponse& response) {
        const auto credentials = store::ListCredentials(backend.database, /*only_valid=*/!request.all());
        response.mutable_credentials()->Assign(credentials.begin(), credentials.end());
      });

  service->Add<v1::RevokeTokenRequest, v1::RevokeTokenResponse>(
      Permission::kAnyCredential, [&backend](const Caller& caller, const v1::RevokeTokenRequest& request,
                                             v1::RevokeTokenResponse& response) {
        if (request.id() != caller.credential().id()) caller.Require(Permission::kAdminister);
        *response.mutable_credential() = store::RevokeCredential(backend.database, request.id());
        caller.Record("revoke-token", DescribeToken(response.credential()));
      });

  service->Add<v1::ListAuditRequest, v1::ListAuditResponse>(
      Permission::kAdminister,
      [&backend](const Caller&, const v1::ListAuditRequest& request, v1::ListAuditResponse& response) {
        constexpr int kUsual = 50;
        constexpr int kMost = 10'000;
        if (request.limit() < 0 || request.limit() > kMost)
          throw Invalid("the limit takes 1 to {}, not {}", kMost, request.limit());
        const auto entries =
            store::ListAudit(backend.database, request.before_id() > 0 ? request.before_id() : INT64_MAX,
                             request.limit() > 0 ? request.limit() : kUsual);
        response.mutable_entries()->Assign(entries.begin(), entries.end());
      });
  return service;
}

}  // namespace regatta
