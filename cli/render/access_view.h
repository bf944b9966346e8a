#pragma once

#include <span>
#include <string>

#include "cli/render/terminal.h"
#include "regatta/v1/access.pb.h"

namespace regatta {

std::string RenderCredentials(std::span<const v1::Credential> credentials, const Screen& screen);
std::string RenderAudit(std::span<const v1::AuditEntry> entries, const Screen& screen);

// As in json.h. `token` is the whole of a new one, or empty.
std::string CredentialJson(const v1::Credential& credential, const std::string& token = "");
std::string CredentialsJson(std::span<const v1::Credential> credentials);
std::string AuditJson(std::span<const v1::AuditEntry> entries);

}  // namespace regatta
