#pragma once

#include <string>

#include "loadgen/completion_client.h"
#include "loadgen/prompt_source.h"
#include "loadgen/server_process.h"

namespace regatta::loadgen {

// What a few small requests show of a server.
struct ServerFacts {
  std::string model;
  bool lists_several_models = false;  // Of which the first was taken.
  Clock::time_point ready_at;         // When it had answered its first request.
  TokenScale scale;
  bool counts_tokens = false;
};

// Waits until the server answers, and gives the client its model. `process` is null for a server that should
// already be running, which gets only a few tries. Throws if the server refuses the requests, or exits.
ServerFacts MakeFirstContact(const Options& options, CompletionClient& client, PromptSource& prompts,
                             ServerProcess* process);

}  // namespace regatta::loadgen
