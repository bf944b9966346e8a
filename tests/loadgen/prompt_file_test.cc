#include <gmock/gmock.h>

#include "loadgen/prompt_file.h"
#include "tests/support/refusal.h"

namespace regatta::loadgen {
namespace {

TEST(PromptFile, ReadsPromptsAndChatsAsPeopleSaveThem) {
  const std::vector<Prompt> prompts =
      ParsePromptFile("p.jsonl",
                      "\xef\xbb\xbf{\"Prompt\": \"one\", \"MAX_TOKENS\": 7.0}\r\n\r\n"
                      R"({"custom_id": "2", "body": {"messages": [{"role": "user", "content": "two"}]}})");
  ASSERT_EQ(prompts.size(), 2);
  EXPECT_EQ(prompts[0].text, "one");
  EXPECT_EQ(prompts[0].output, 7);
  EXPECT_EQ(prompts[1].messages.size(), 1);
  EXPECT_FALSE(prompts[1].output);
}

TEST(PromptFile, NamesTheLineThatItCannotRead) {
  EXPECT_REFUSED(ParsePromptFile("p", "{\"prompt\": \"a\"}\n\n{\"question\": \"b\"}"),
                 "p:3: this line has no text");
  EXPECT_REFUSED(ParsePromptFile("p", "[\n{\"prompt\": \"a\"}\n]"),
                 "p:1: this line is not a whole JSON object");
  EXPECT_REFUSED(ParsePromptFile("p", R"({"prompt": "a", "max_tokens": 0})"), "max_tokens takes");
  EXPECT_REFUSED(ParsePromptFile("p", R"({"messages": ["a"]})"), "`role`");
  EXPECT_REFUSED(ParsePromptFile("p", "{\"prompt\": \"caf\xe9\"}"), "not UTF-8");
  EXPECT_REFUSED(ParsePromptFile("p", " \n"), "has no prompts");
}

}  // namespace
}  // namespace regatta::loadgen
