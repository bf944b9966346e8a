#include "runner/text/json_tokenizer.h"

#include <nlohmann/json.hpp>
#include <unistd.h>

#include <fstream>
#include <memory>

#include "runner/harness/child_runner.h"
#include "runner/harness/failure.h"

namespace regatta::runner {
namespace {

// Returns what runner/json_tokenizer.py answers.
nlohmann::json CallTokenizer(const std::filesystem::path& file, const std::vector<std::string>& texts) {
  if (HostProgram().empty())
    throw Failure(kUnsupported, file.string(), " is read in Python, and this runtime was built without it");
  // A file without a name, which the child inherits.
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> request(std::tmpfile(), std::fclose);
  const std::string content = nlohmann::json(texts).dump();
  if (!request || std::fwrite(content.data(), 1, content.size(), request.get()) != content.size() ||
      std::fseek(request.get(), 0, SEEK_SET) != 0)
    throw Failure("error", "cannot write the text to a temporary file");

  ChildRunner python(HostProgram(), {"tokenize", file.string(), std::to_string(fileno(request.get()))},
                     /*own_group=*/false);
  const std::optional<std::string> line = python.NextEvent();
  if (!line) throw Failure("error", "the tokenizer gave no answer: ", python.Await());
  nlohmann::json answer = nlohmann::json::parse(*line);
  if (answer.contains("failure"))
    ThrowReported(answer["failure"].at("reason"), answer["failure"].at("message"));
  return answer;
}

}  // namespace

JsonTokenizer::JsonTokenizer(std::filesystem::path file) : file_(std::move(file)) {
  const nlohmann::json answer = CallTokenizer(file_, {});
  answer.at("before").get_to(before_);
  answer.at("after").get_to(after_);
  answer.at("padding").get_to(padding_);
}

std::vector<Tokens> JsonTokenizer::Encode(const std::vector<std::string>& texts) const {
  return CallTokenizer(file_, texts).at("ids");
}

}  // namespace regatta::runner
