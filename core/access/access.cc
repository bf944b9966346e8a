#include "core/access/access.h"

#include <absl/strings/escaping.h>
#include <openssl/rand.h>

#include <algorithm>

#include "base/digest.h"
#include "base/error.h"
#include "base/suggest.h"
#include "core/types/labels.h"

namespace regatta {
namespace {

// Empty if it has what is needed.
std::string_view WhyNotAllowed(const v1::Credential& credential, Permission permission) {
  const bool admin = credential.role() == "admin";
  const bool submits = admin || credential.role() == "submitter";
  switch (permission) {
    case Permission::kView:
      return submits || credential.role() == "viewer" ? "" : "a viewer's";
    case Permission::kSubmit:
      return submits ? "" : "a submitter's";
    case Permission::kRunCode:
      return submits && credential.may_run_code() ? "" : "one made with --allow-code";
    case Permission::kRent:
      return submits && credential.may_rent() ? "" : "one made with --allow-rent";
    case Permission::kAdminister:
      return admin ? "" : "an admin's";
    case Permission::kBeAnAgent:
      return credential.agent_id().empty() ? "that of an agent that has joined" : "";
    case Permission::kAnyCredential:
      break;
  }
  return "";
}

}  // namespace

void Require(const v1::Credential& credential, Permission permission) {
  if (credential.state() != "valid")
    throw UnknownCaller("the token of {} is {}; an admin makes a new one with `regatta token create`",
                        credential.name(), credential.state());
  if (const std::string_view lack = WhyNotAllowed(credential, permission); !lack.empty())
    throw Forbidden("{} has the role {}, and this needs a different token: {}", credential.name(),
                    credential.role(), lack);
}

void CheckNewToken(const v1::Credential& token) {
  const std::vector<std::string> roles = {"viewer", "submitter", "admin", "agent"};
  if (std::ranges::count(roles, token.role()) == 0)
    throw Invalid("unknown role '{}'; {}", token.role(), Suggest(token.role(), roles));
  if (token.may_run_code() && token.role() != "submitter" && token.role() != "admin")
    throw Invalid("--allow-code goes with a submitter or an admin; an agent chooses for itself with --allow");
  if (token.may_rent() && token.role() != "submitter" && token.role() != "admin")
    throw Invalid("--allow-rent goes with a submitter or an admin");
  if (!token.name().empty() && !IsLabelWord(token.name()))
    throw Invalid("a token's name takes up to 63 letters, digits, '-', '_', '.' and '/'");
  if (token.has_uses_left() && token.uses_left() < 1) throw Invalid("a token has at least one use");
}

std::string RandomSecret() {
  std::string bytes(32, '\0');
  if (RAND_bytes(reinterpret_cast<unsigned char*>(bytes.data()), static_cast<int>(bytes.size())) != 1)
    throw Failed("the system gives no random numbers");
  return absl::BytesToHexString(bytes);
}

AgentId AgentIdOf(std::string_view identity) {
  std::string id = Sha256(identity).substr(0, 32);
  for (const std::size_t place : {20, 16, 12, 8}) id.insert(place, "-");
  return {id};
}

}  // namespace regatta
