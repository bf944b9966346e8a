#include <absl/strings/str_replace.h>
#include <gmock/gmock.h>

#include "loadgen/completion.h"

namespace regatta::loadgen {
namespace {

using testing::ElementsAre;
using testing::FloatEq;
using testing::HasSubstr;

std::string Delta(const std::string& fields) {
  return R"(data: {"choices": [{"delta": {)" + fields + "}}]}\n\n";
}

constexpr const char* kFinish = "data: {\"choices\": [{\"delta\": {}, \"finish_reason\": \"length\"}]}\n\n";
constexpr const char* kUsage =
    "data: {\"choices\": [], \"usage\": {\"prompt_tokens\": 9, \"completion_tokens\": 5}}\n\ndata: "
    "[DONE]\n\n";

// Each part of the body comes at its time.
Completion ReadReply(const std::vector<std::pair<double, std::string>>& parts, int status = 200) {
  CompletionReader reader;
  for (const auto& [time, bytes] : parts) reader.Read(status, bytes, time);
  return reader.Finish(status, std::nullopt, 99);
}

Fault FaultOf(const std::string& body, int status = 200) {
  return ReadReply({{1, body}}, status).fault.value_or(Fault{.message = "none"});
}

TEST(Completion, TakesTokensFromUsageAndGapsFromChunks) {
  const Completion reply = ReadReply({{0.100, Delta(R"("content": "a")")},
                                      {0.120, Delta(R"("content": "b")")},
                                      {0.180, Delta(R"("content": "c d e")")},
                                      {0.181, kFinish},
                                      {0.500, kUsage}});
  EXPECT_FALSE(reply.fault);
  EXPECT_EQ(reply.first_token, 0.1);
  EXPECT_EQ(reply.output_tokens, 5);
  EXPECT_THAT(reply.TimePerToken(), testing::Optional(testing::DoubleEq(0.02)));
  EXPECT_THAT(reply.gaps, ElementsAre(FloatEq(0.02F), FloatEq(0.06F)));
  EXPECT_EQ(reply.finished, 0.181);
}

TEST(Completion, HasNoTimePerTokenWithoutUsageOrFromOneChunk) {
  const std::string text = Delta(R"("content": "a")");
  EXPECT_FALSE(ReadReply({{1, text}, {2, text + kFinish}}).TimePerToken());
  EXPECT_FALSE(ReadReply({{1, text + kFinish + kUsage}}).TimePerToken());
}

TEST(Completion, ARoleIsNoTokenAndASpaceIsOne) {
  for (const std::string nothing : {R"("")", "null"}) {
    const Completion reply = ReadReply({{0.005, Delta(R"("role": "assistant", "content": )" + nothing)},
                                        {0.2, Delta(R"("content": " ")") + kFinish}});
    EXPECT_EQ(reply.first_token, 0.2);
  }
}

TEST(Completion, ReasoningIsTheFirstTokenUnderEitherName) {
  for (const std::string name : {"reasoning", "reasoning_content"}) {
    EXPECT_EQ(
        ReadReply({{0.1, Delta('"' + name + R"(": "Hm")")}, {0.9, Delta(R"("content": "Hi")") + kFinish}})
            .first_token,
        0.1);
  }
}

TEST(Completion, ReadsLlamaServersLastChunk) {
  const Completion reply = ReadReply({{1, R"(data: {"choices": [{"text": "a", "finish_reason": "length"}], )"
                                          R"("usage": {"completion_tokens": 1}, "timings": {"cache_n": 480}})"
                                          "\n"}});
  EXPECT_FALSE(reply.fault);
  EXPECT_EQ(reply.output_tokens, 1);
  EXPECT_EQ(reply.cached_tokens, 480);
}

TEST(Completion, AnErrorInsideAGoodStatusFailsTheRequest) {
  const std::string start = Delta(R"("content": "a")");
  for (const char* error :
       {"data: {\"error\": {\"message\": \"died\"}}\n\n", "error: {\"message\": \"died\"}\n\n",
        "event: error\ndata: died\n\n", "data: {\"object\": \"error\", \"message\": \"died\"}\n\n"}) {
    const Fault fault = FaultOf(start + error + kFinish + kUsage);
    EXPECT_EQ(fault.kind, Fault::Kind::kStream) << error;
    EXPECT_EQ(fault.message, "the reply has an error in it: died");
  }
  EXPECT_EQ(FaultOf(R"({"error": "died"})").kind, Fault::Kind::kStream);
  EXPECT_EQ(FaultOf(start + "data: {\"choices\": [{\"finish_reason\": \"abort\"}]}\n\n").kind,
            Fault::Kind::kStream);
  EXPECT_EQ(FaultOf(start + kUsage).kind, Fault::Kind::kTruncated);
}

TEST(Completion, NamesWhatIsWrongWithAnythingElse) {
  EXPECT_THAT(FaultOf("<html>Sign in</html>").message, HasSubstr("not a stream of events: <html>"));
  EXPECT_EQ(FaultOf("data: " + std::string(5000, '[') + "\n\n").kind, Fault::Kind::kMalformed);
  EXPECT_EQ(FaultOf("data: " + std::string(EventStream::kLargestEvent, 'a')).kind, Fault::Kind::kTooLarge);
  EXPECT_EQ(FaultOf(R"({"detail": "Not Found"})", 404).message, "HTTP 404: Not Found");
  EXPECT_EQ(FaultOf("", 503).kind, Fault::Kind::kOverload);
}

TEST(EventStream, GivesTheSameEventsWhereverItIsCut) {
  for (const char* line_end : {"\n", "\r\n", "\r"}) {
    const std::string stream =
        absl::StrReplaceAll(": ping\n\ndata: café\n\nid: 1\ndata:two\ndata:  lines\n\n", {{"\n", line_end}});
    for (std::size_t cut = 0; cut <= stream.size(); ++cut) {
      std::vector<std::string> events;
      EventStream reader;
      for (const std::string& part : {stream.substr(0, cut), stream.substr(cut)})
        reader.Read(part, [&](std::string_view data, bool) { events.emplace_back(data); });
      EXPECT_THAT(events, ElementsAre("café", "two\n lines")) << cut;
    }
  }
}

}  // namespace
}  // namespace regatta::loadgen
