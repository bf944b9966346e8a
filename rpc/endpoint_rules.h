#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "core/types/http_url.h"
#include "regatta/v1/run.pb.h"

namespace regatta {

// Where the agent's owner lets `llm-serve` send requests, and with which keys.
struct EndpointRules {
  struct Key {
    std::string address;
    bool allows_plain_http = false;
    std::filesystem::path file;
  };

  // Reads the values of --endpoint and of --endpoint-key. Throws on one that is malformed, and on a key that
  // cannot be read or is for an address that is not allowed.
  static EndpointRules Parse(const std::vector<std::string>& endpoints, const std::vector<std::string>& keys);

  bool Allows(const HttpUrl& url) const;

  // Null if the address has none.
  const Key* KeyFor(const HttpUrl& url) const;

  std::vector<std::string> addresses;  // HOST:PORT. Without any, loopback is allowed.
  std::vector<Key> keys;
};

// Why the task, or a side of it, may not send its requests or read its prompts. Empty if it may, or has none.
std::string WhyRequestsAreForbidden(const EndpointRules& rules, const v1::Task& task);

}  // namespace regatta
