#include "present/json/json.h"
#include "present/json/json_parts.h"

namespace regatta {
namespace {

Json CredentialObject(const v1::Credential& credential) {
  return {{"id", IdJson(credential.id())},
          {"name", credential.name()},
          {"role", credential.role()},
          {"may_run_code", credential.may_run_code()},
          {"may_rent", credential.may_rent()},
          {"state", credential.state()},
          {"uses_left", If(credential.has_uses_left(), credential.uses_left())},
          {"traded_for", IdJson(credential.token_id())},
          {"created_at", TimeJson(credential.created_at())},
          {"expires_at", TimeJson(credential.expires_at())}};
}

}  // namespace

std::string CredentialJson(const v1::Credential& credential, const std::string& token) {
  Json json = CredentialObject(credential);
  if (!token.empty()) json["token"] = token;
  return Dump(json);
}

std::string CredentialsJson(std::span<const v1::Credential> credentials) {
  return Dump({{"tokens", Array(credentials, CredentialObject)}});
}

std::string AuditJson(std::span<const v1::AuditEntry> entries) {
  const auto entry_json = [](const v1::AuditEntry& entry) -> Json {
    return {{"at", TimeJson(entry.at())},
            {"actor", entry.actor()},
            {"credential", IdJson(entry.credential_id())},
            {"peer", entry.peer()},
            {"action", entry.action()},
            {"detail", entry.detail()}};
  };
  return Dump({{"audit", Array(entries, entry_json)}});
}

}  // namespace regatta
