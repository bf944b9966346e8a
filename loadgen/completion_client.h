#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "loadgen/completion.h"
#include "loadgen/http_client.h"
#include "loadgen/options.h"
#include "loadgen/prompt.h"

namespace regatta::loadgen {

// Speaks OpenAI's API to one server.
class CompletionClient {
 public:
  // `url` may end in the API's root, in the path of one of its two calls, or in nothing. `has_chats` says
  // that some prompts are lists of messages.
  CompletionClient(const Options& options, const HttpUrl& url, bool has_chats);

  HttpClient& http() { return http_; }
  bool chats() const { return chats_; }
  void SetModel(std::string model) { model_ = std::move(model); }

  // The reply's times count from `origin`.
  void Send(const Prompt& prompt, Clock::time_point origin, std::function<void(Completion)> on_end);

  // These two block.
  Completion Complete(const Prompt& prompt);

  struct Models {
    std::optional<Fault> fault;
    int status = 0;
    std::vector<std::string> names;
  };
  Models ListModels();

  // Makes the server's words safe to store and print: short, on one line, and without the API key.
  std::string Quote(std::string_view text) const;

 private:
  std::string RequestBody(const Prompt& prompt) const;

  const Options& options_;
  std::string api_key_;
  HttpClient http_;
  std::string root_;
  bool chats_ = false;
  std::string model_;
};

}  // namespace regatta::loadgen
