#pragma once

#include <CLI/CLI.hpp>

#include <string>
#include <vector>

namespace regatta {

// Where an agent may send requests, as `regatta-agent` and `regatta up` take it.
struct EndpointOptions {
  // The options must outlive the parsing.
  void Declare(CLI::App& command) {
    command
        .add_option("--endpoint", addresses,
                    "With --allow endpoints, an address that llm-serve may reach (default: loopback); may be "
                    "repeated")
        ->type_name("HOST:PORT")
        ->allow_extra_args(false);
    command.add_option("--endpoint-key", keys, "A file with the API key of that address; may be repeated")
        ->type_name("HOST:PORT=FILE")
        ->allow_extra_args(false);
  }

  std::vector<std::string> addresses;
  std::vector<std::string> keys;
};

}  // namespace regatta
