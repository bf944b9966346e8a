#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "loadgen/event_stream.h"
#include "loadgen/fault.h"

namespace regatta::loadgen {

// What one streamed reply held. Its times are in seconds, on the caller's clock.
struct Completion {
  // The mean time for each token after the first. It needs the server's count of them, and two chunks.
  std::optional<double> TimePerToken() const;

  std::optional<Fault> fault;
  int status = 0;                     // Zero if no response came.
  std::optional<double> first_token;  // Absent if there was no text.
  double last_token = 0;
  double finished = 0;      // When its finish_reason came, or when it failed.
  std::vector<float> gaps;  // Between chunks with text.

  // As the server counted them.
  std::optional<std::int64_t> prompt_tokens;
  std::optional<std::int64_t> output_tokens;
  std::int64_t cached_tokens = 0;
};

// Reads the reply to a streamed request of OpenAI's completions or chat API.
class CompletionReader {
 public:
  // Takes the next bytes of the body of a response with this status.
  void Read(int status, std::string_view bytes, double now);

  bool failed() const { return completion_.fault.has_value(); }
  bool saw_done() const { return saw_done_; }

  // Call it once, when the response has ended. `fault` is what cut it short, if anything did.
  Completion Finish(int status, std::optional<Fault> fault, double now);

 private:
  void ReadEvent(std::string_view data, bool is_error);
  void ReadChoice(bool has_text, std::string_view finish_reason);
  void Fail(Fault::Kind kind, std::string message);

  EventStream events_;
  Completion completion_;
  std::string start_;  // Of the body, for a message if it turns out to hold no events.
  double now_ = 0;
  double last_text_ = 0;
  bool saw_event_ = false;
  bool saw_finish_ = false;
  bool saw_done_ = false;
};

// The fault that a status other than 200 stands for, with the message in the response's body.
Fault FaultOfStatus(int status, std::string_view body);

}  // namespace regatta::loadgen
