#include "spec/token_options.h"

#include <absl/strings/ascii.h>

namespace regatta {

void TokenOptions::Declare(CLI::App& command) {
  command.add_option("--role", role_, "agent, or for a person viewer, submitter or admin")
      ->type_name("ROLE")
      ->required();
  command.add_option("--name", name_, "Whose it is, on jobs and in the audit trail")->type_name("NAME");
  command.add_option("--ttl", ttl_, "How long it can be used, or `never`. What it is traded for lasts")
      ->type_name("TIME")
      ->capture_default_str();
  command.add_option("--uses", uses_, "How many machines or logins it is for")
      ->type_name("N")
      ->capture_default_str();
  command.add_flag("--allow-code", code_,
                   "Let it submit commands and models, which run on the agents that allow them");
  command.add_flag("--allow-rent", rent_, "Let it rent machines, up to the providers' monthly caps");
  command.add_option("-o,--output", file_, "Write it to a file that only you can read")->type_name("FILE");
}

v1::Credential TokenOptions::Token() const {
  v1::Credential token;
  token.set_role(absl::AsciiStrToLower(role_));
  token.set_name(name_);
  token.set_uses_left(uses_);
  token.set_may_run_code(code_);
  token.set_may_rent(rent_);
  return token;
}

}  // namespace regatta
