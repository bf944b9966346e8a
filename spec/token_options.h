#pragma once

#include <CLI/CLI.hpp>

#include <optional>
#include <string>

#include "base/durations.h"
#include "regatta/v1/access.pb.h"

namespace regatta {

// A token to make, as `regatta token create` and `regatta-server token` take it.
class TokenOptions {
 public:
  // The options must outlive the parsing.
  void Declare(CLI::App& command);

  // Fills in a CreateTokenRequest.
  template <typename Request>
  void Fill(Request& request) const {
    *request.mutable_credential() = Token();
    if (ttl_ != "never") *request.mutable_ttl() = ToProto(ParseDuration(ttl_, std::chrono::days(100 * 365)));
  }

  // Empty for standard output.
  const std::string& file() const { return file_; }

 private:
  v1::Credential Token() const;

  std::string role_;
  std::string name_;
  std::string ttl_ = "1h";
  int uses_ = 1;
  bool code_ = false;
  bool rent_ = false;
  std::string file_;
};

}  // namespace regatta
