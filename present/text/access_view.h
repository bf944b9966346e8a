#pragma once

#include <span>
#include <string>

#include "present/text/screen.h"
#include "regatta/v1/access.pb.h"

namespace regatta {

std::string RenderCredentials(std::span<const v1::Credential> credentials, const Screen& screen);
std::string RenderAudit(std::span<const v1::AuditEntry> entries, const Screen& screen);

}  // namespace regatta
