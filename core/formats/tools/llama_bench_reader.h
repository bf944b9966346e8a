#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace regatta {

// One row of llama.cpp's llama-bench.
struct LlamaTest {
  using Settings = std::map<std::string, std::string>;

  Settings settings;  // By the names of the Markdown table, such as `model` and `threads`.
  std::int64_t prompt = 0;
  std::int64_t generated = 0;
  std::int64_t depth = 0;  // The tokens that were in the cache before it.
  double rate = 0;         // Of the prompt's and the generated tokens together, in a second.
  double deviation = 0;    // Of that rate, between repetitions.
};

// Reads each of its outputs: Markdown, CSV, JSON, JSON lines and SQL. It passes over other lines.
class LlamaBenchReader {
 public:
  // Throws on a test that is malformed, and beyond the limit on their number.
  void Read(std::string_view typed);

  bool is_within_a_test() const { return !open_objects_.empty(); }
  const std::vector<LlamaTest>& tests() const { return tests_; }

 private:
  void ReadJsonFields(std::string_view line);
  void ReadRow(std::string_view line);
  void Add(const LlamaTest::Settings& fields);

  std::vector<LlamaTest> tests_;
  std::vector<LlamaTest::Settings> open_objects_;  // Of JSON, the innermost last.
  std::vector<std::string> headings_;
  char separator_ = '|';
};

}  // namespace regatta
