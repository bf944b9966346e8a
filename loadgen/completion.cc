#include "loadgen/completion.h"

#include <absl/strings/ascii.h>
#include <boost/json/monotonic_resource.hpp>
#include <boost/json/parse.hpp>
#include <fmt/format.h>

#include <array>
#include <utility>

#include "loadgen/json_fields.h"

namespace regatta::loadgen {
namespace {

constexpr std::size_t kQuotedBytes = 4096;

// Null if the text is not JSON. A token may be half of a character, and some servers send it as it is.
boost::json::value ParseLeniently(std::string_view text, boost::json::storage_ptr storage = {}) {
  boost::json::parse_options options;
  options.allow_invalid_utf8 = options.allow_invalid_utf16 = options.allow_infinity_and_nan = true;
  boost::system::error_code ignored;
  return boost::json::parse(text, ignored, std::move(storage), options);
}

// The message of an error in any of the shapes that servers give it, or else the whole text.
std::string ErrorMessage(std::string_view text) {
  const boost::json::value json = ParseLeniently(text);
  const boost::json::value& error = Field(json, "error");
  for (const std::string_view message : {TextOf(Field(error, "message")), TextOf(error),
                                         TextOf(Field(json, "message")), TextOf(Field(json, "detail"))}) {
    if (!message.empty()) return std::string(message);
  }
  return std::string(absl::StripAsciiWhitespace(text));
}

std::optional<std::int64_t> TokenCount(const boost::json::value& value) {
  if (!value.is_int64() || value.get_int64() <= 0 || value.get_int64() > INT32_MAX) return std::nullopt;
  return value.get_int64();
}

// A chunk with only a role has no text. Reasoning and calls of tools are generated tokens like any others.
bool HasText(const boost::json::value& choice) {
  if (!TextOf(Field(choice, "text")).empty()) return true;
  const boost::json::value& delta = Field(choice, "delta");
  for (const char* name : {"content", "reasoning", "reasoning_content"}) {
    if (!TextOf(Field(delta, name)).empty()) return true;
  }
  const boost::json::value& calls = Field(delta, "tool_calls");
  return calls.is_array() && !calls.get_array().empty();
}

}  // namespace

std::optional<double> Completion::TimePerToken() const {
  if (!first_token || !output_tokens || *output_tokens < 2 || last_token <= *first_token) return std::nullopt;
  return (last_token - *first_token) / static_cast<double>(*output_tokens - 1);
}

void CompletionReader::Read(int status, std::string_view bytes, double now) {
  now_ = now;
  if (!saw_event_) start_ += bytes.substr(0, kQuotedBytes - start_.size());
  if (status != 200) {
    if (start_.size() == kQuotedBytes) completion_.fault = FaultOfStatus(status, start_);
  } else if (!events_.Read(bytes, [this](std::string_view data, bool error) { ReadEvent(data, error); })) {
    Fail(Fault::Kind::kTooLarge,
         fmt::format("an event of the reply has more than {} bytes", EventStream::kLargestEvent));
  }
}

void CompletionReader::ReadEvent(std::string_view data, bool is_error) {
  if (!std::exchange(saw_event_, true)) std::string().swap(start_);
  if (failed() || saw_done_) return;
  if (absl::StripTrailingAsciiWhitespace(data) == "[DONE]") {
    saw_done_ = true;
    return;
  }
  std::array<unsigned char, 4096> memory;  // NOLINT(*-member-init): the parser writes it before reading it.
  boost::json::monotonic_resource resource(memory.data(), memory.size());
  const boost::json::value chunk = ParseLeniently(data, &resource);
  if (is_error || !Field(chunk, "error").is_null() || TextOf(Field(chunk, "object")) == "error") {
    Fail(Fault::Kind::kStream, "the reply has an error in it: " + ErrorMessage(data));
    return;
  }
  if (!chunk.is_object()) {
    Fail(Fault::Kind::kMalformed, fmt::format("an event is not a JSON object: {}", data));
    return;
  }

  if (const boost::json::value& choices = Field(chunk, "choices"); choices.is_array()) {
    for (const boost::json::value& choice : choices.get_array())
      ReadChoice(HasText(choice), TextOf(Field(choice, "finish_reason")));
  }
  if (const boost::json::value& usage = Field(chunk, "usage"); usage.is_object()) {
    completion_.prompt_tokens = TokenCount(Field(usage, "prompt_tokens"));
    completion_.output_tokens = TokenCount(Field(usage, "completion_tokens"));
    completion_.cached_tokens = TokenCount(Field(Field(usage, "prompt_tokens_details"), "cached_tokens"))
                                    .value_or(completion_.cached_tokens);
  }
  if (const auto cached = TokenCount(Field(Field(chunk, "timings"), "cache_n")))
    completion_.cached_tokens = *cached;
}

void CompletionReader::ReadChoice(bool has_text, std::string_view finish_reason) {
  if (has_text) {
    if (completion_.first_token) completion_.gaps.push_back(static_cast<float>(now_ - last_text_));
    completion_.first_token = completion_.first_token.value_or(now_);
    last_text_ = now_;
  }
  // An empty chunk in mid-stream is a token without text, such as an end of text that the server ignored.
  if (has_text || (finish_reason.empty() && !saw_finish_)) completion_.last_token = now_;
  if (finish_reason.empty()) return;
  if (finish_reason == "abort" || finish_reason == "error")
    Fail(Fault::Kind::kStream, fmt::format("the reply ended with the finish_reason '{}'", finish_reason));
  if (!std::exchange(saw_finish_, true)) completion_.finished = now_;
}

void CompletionReader::Fail(Fault::Kind kind, std::string message) {
  if (!failed()) completion_.fault = {.kind = kind, .message = std::move(message)};
}

Completion CompletionReader::Finish(int status, std::optional<Fault> fault, double now) {
  now_ = now;
  completion_.status = status;
  if (status != 0 && status != 200) completion_.fault = FaultOfStatus(status, start_);
  if (!fault) events_.Finish([this](std::string_view data, bool error) { ReadEvent(data, error); });
  // After [DONE], it does not matter how the connection ends.
  if (fault && !saw_done_) Fail(fault->kind, std::move(fault->message));

  if (!saw_event_ && !Field(ParseLeniently(start_), "error").is_null())
    Fail(Fault::Kind::kStream, "the reply has an error in it: " + ErrorMessage(start_));
  if (!saw_event_) Fail(Fault::Kind::kMalformed, "the reply is not a stream of events: " + start_);
  if (!saw_finish_) Fail(Fault::Kind::kTruncated, "the reply ended without a finish_reason");
  if (failed()) completion_.finished = now;
  return std::move(completion_);
}

Fault FaultOfStatus(int status, std::string_view body) {
  if (status / 100 == 3)
    return {.kind = Fault::Kind::kHttp,
            .message = fmt::format("HTTP {}, a redirect, which is never followed", status)};
  const std::string message = ErrorMessage(body);
  return {.kind = status == 429 || status == 503 ? Fault::Kind::kOverload : Fault::Kind::kHttp,
          .message = fmt::format("HTTP {}{}{}", status, message.empty() ? "" : ": ", message)};
}

}  // namespace regatta::loadgen
