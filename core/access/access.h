#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/types/ids.h"
#include "regatta/v1/access.pb.h"

namespace regatta {

// What a call asks of its caller.
enum class Permission : std::uint8_t {
  kAnyCredential,
  kView,
  kSubmit,
  kRunCode,
  kAdminister,
  kBeAnAgent,  // With its own credential, and not with the token that it joins by.
};

// Throws unless the credential is valid, and allows that.
void Require(const v1::Credential& credential, Permission permission);

// Throws unless a token can be made like this.
void CheckNewToken(const v1::Credential& token);

// 256 random bits, in hexadecimal.
std::string RandomSecret();

// An agent's id is public, and the secret identity that gives it is not.
AgentId AgentIdOf(std::string_view identity);

}  // namespace regatta
