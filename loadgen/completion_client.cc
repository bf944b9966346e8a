#include "loadgen/completion_client.h"

#include <absl/strings/str_replace.h>
#include <absl/strings/strip.h>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include "base/durations.h"
#include "base/error.h"
#include "base/printable.h"
#include "loadgen/json_fields.h"
#include "system/api_key.h"

namespace regatta::loadgen {
namespace {

// A reply may have this much, and more for each token that was asked for. A chunk has about 300 bytes.
constexpr std::size_t kReplyBytes = 1 << 20;
constexpr std::size_t kReplyBytesPerToken = 4096;
constexpr std::size_t kModelListBytes = 8 << 20;

}  // namespace

CompletionClient::CompletionClient(const Options& options, const HttpUrl& url, bool has_chats)
    : options_(options),
      api_key_(options.key_file.empty() ? "" : ReadApiKey(options.key_file)),
      http_(url, api_key_) {
  std::string_view path = absl::StripSuffix(url.path, "/");
  std::string api = options.api;
  if (absl::ConsumeSuffix(&path, "/completions")) {
    const std::string named = absl::ConsumeSuffix(&path, "/chat") ? "chat" : "completions";
    if (!api.empty() && api != named)
      throw Invalid("api={} does not go with a url that ends in {}", api, url.path);
    api = named;
  } else if (path.empty()) {
    path = "/v1";
  }
  if (has_chats && api == "completions")
    throw Invalid("{} has `messages`, which need api=chat", options.data);
  root_ = path;
  chats_ = api == "chat" || has_chats;
}

std::string CompletionClient::RequestBody(const Prompt& prompt) const {
  boost::json::object body = {{"model", model_}, {"stream", true}, {"max_tokens", prompt.output.value_or(1)}};
  body["stream_options"].emplace_object()["include_usage"] = true;
  if (options_.ignore_eos) body["ignore_eos"] = true;
  if (!chats_) {
    body["prompt"] = prompt.text;
  } else if (prompt.messages.empty()) {
    body["messages"].emplace_array().push_back(
        boost::json::object{{"role", "user"}, {"content", prompt.text}});
  } else {
    body["messages"] = prompt.messages;
  }
  return boost::json::serialize(body);
}

void CompletionClient::Send(const Prompt& prompt, Clock::time_point origin,
                            std::function<void(Completion)> on_end) {
  const auto reader = std::make_shared<CompletionReader>();
  Exchange exchange{.path = root_ + (chats_ ? "/chat/completions" : "/completions"),
                    .body = RequestBody(prompt),
                    .largest_reply = kReplyBytes + (kReplyBytesPerToken * prompt.output.value_or(1)),
                    .timeout = options_.request_timeout};
  exchange.on_body = [reader, origin](int status, std::string_view bytes, Clock::time_point arrived) {
    reader->Read(status, bytes, Seconds(arrived - origin).count());
    if (reader->failed()) return Exchange::Next::kClose;
    return reader->saw_done() ? Exchange::Next::kExpectEnd : Exchange::Next::kReadOn;
  };
  exchange.on_end = [reader, origin, on_end = std::move(on_end)](int status, std::optional<Fault> fault) {
    on_end(reader->Finish(status, std::move(fault), Seconds(Clock::now() - origin).count()));
  };
  http_.Send(std::move(exchange));
}

Completion CompletionClient::Complete(const Prompt& prompt) {
  Completion completion;
  Send(prompt, Clock::now(), [&](Completion ended) { completion = std::move(ended); });
  http_.Run();
  return completion;
}

CompletionClient::Models CompletionClient::ListModels() {
  Models models;
  std::string body;
  http_.Send({.path = root_ + "/models",
              .largest_reply = kModelListBytes,
              .timeout = options_.request_timeout,
              .on_body =
                  [&](int, std::string_view bytes, Clock::time_point) {
                    body += bytes;
                    return Exchange::Next::kReadOn;
                  },
              .on_end =
                  [&](int status, std::optional<Fault> fault) {
                    models.status = status;
                    models.fault = fault || status == 200 ? std::move(fault) : FaultOfStatus(status, body);
                  }});
  http_.Run();

  boost::system::error_code ignored;
  const boost::json::value list = Field(boost::json::parse(body, ignored), "data");
  if (!list.is_array()) return models;
  for (const boost::json::value& model : list.get_array()) {
    if (const std::string_view id = TextOf(Field(model, "id")); !id.empty()) models.names.emplace_back(id);
  }
  return models;
}

std::string CompletionClient::Quote(std::string_view text) const {
  constexpr int kColumns = 300;
  return Shorten(Printable(absl::StrReplaceAll(text, {{api_key_, "[the API key]"}, {"\r", ""}, {"\n", " "}})),
                 kColumns);
}

}  // namespace regatta::loadgen
