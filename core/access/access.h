#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/types/ids.h"
#include "regatta/v1/access.pb.h"

namespace regatta {

// What a credential must allow for a call to be accepted.
enum class Permission : std::uint8_t {
  kAnyCredential,
  kView,
  kSubmit,
  kRunCode,
  kRent,
  kAdminister,
  kBeAnAgent,  // An agent's own credential has this, and a join token does not.
};

// Throws unless the credential is valid and has the permission.
void Require(const v1::Credential& credential, Permission permission);

// Throws unless a token can be made like this.
void CheckNewToken(const v1::Credential& token);

// 256 random bits, in hexadecimal.
std::string RandomSecret();

// Derives an agent's public id from its secret identity.
AgentId AgentIdOf(std::string_view identity);

}  // namespace regatta
