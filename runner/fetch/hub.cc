#include "runner/fetch/hub.h"

#include <algorithm>
#include <array>
#include <fstream>

#include "runner/fetch/download.h"
#include "runner/files/file.h"
#include "runner/harness/failure.h"

namespace regatta::runner {
namespace {

namespace fs = std::filesystem;

// NAME or OWNER/NAME.
bool IsHubName(const std::string& name) {
  const auto allowed = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '-' || c == '_' || c == '.' || c == '/';
  };
  return std::ranges::all_of(name, allowed) && std::ranges::count(name, '/') <= 1 &&
         name.find_first_of("/.") != 0 && !name.ends_with('/') && name.find("..") == std::string::npos;
}

// An empty one counts as not set.
std::string Variable(const char* name, const std::string& fallback = "") {
  const char* value = std::getenv(name);
  return value != nullptr && *value != '\0' ? value : fallback;
}

// A line break in a URL is an error, and in a token it would end the request's headers.
std::string WithoutWhiteSpace(std::string text) {
  std::erase_if(text, [](unsigned char c) { return std::isspace(c) != 0; });
  return text;
}

// Where `hf auth login` keeps its token.
std::string TokenFile() {
  const std::string home = Variable("HF_HOME", Variable("XDG_CACHE_HOME", "~/.cache") + "/huggingface");
  const std::string file = Variable("HF_TOKEN_PATH", home + "/token");
  return file.starts_with("~/") ? Variable("HOME") + file.substr(1) : file;
}

struct HubToken {
  std::string text;    // Empty if there is none.
  std::string source;  // A variable's name or a file's.
};

HubToken FindHubToken() {
  for (const char* name : {"HF_TOKEN", "HUGGING_FACE_HUB_TOKEN"}) {
    if (const std::string text = WithoutWhiteSpace(Variable(name)); !text.empty()) return {text, name};
  }
  constexpr std::array kYes = {"1", "on", "yes", "true"};
  if (std::ranges::count(kYes, Lower(Variable("HF_HUB_DISABLE_IMPLICIT_TOKEN"))) > 0) return {};
  std::ostringstream text;
  text << std::ifstream(TokenFile()).rdbuf();
  return {WithoutWhiteSpace(text.str()), TokenFile()};
}

// The Hub answers 401 for a name that it does not know, so as not to tell which private models exist.
std::string ExplainHubStatus(long status, const std::string& model, const HubToken& token) {
  const char* log_in = "set HF_TOKEN, or run `hf auth login`, for the agent's user";
  if (status == 429 && token.text.empty())
    return Text("Without a token, Hugging Face limits all machines at one address together; ", log_in);
  if (status == 429) return "The token's account has made too many requests; try again later";
  if (status != 401 && status != 403) return "";
  if (token.text.empty())
    return Text("Either the name ", model, " is mistyped, or the model is private or gated; then ", log_in);
  if (status == 401)
    return Text("The token in ", token.source, " is probably wrong or has expired; replace or remove it");
  return Text("The token in ", token.source, " may not read ", model,
              "; if the model is gated, accept its terms on Hugging Face");
}

}  // namespace

ModelFiles::ModelFiles(std::string name, const fs::path& cache, Events& events)
    : name_(std::move(name)),
      local_(fs::is_directory(name_)),
      folder_(local_ ? fs::path(name_) : cache / "models" / name_),
      events_(events) {
  if (!local_ && !IsHubName(name_))
    throw Failure(kBadInput, name_, " is neither a folder on this agent nor a Hugging Face name");
}

std::optional<fs::path> ModelFiles::Find(const std::string& file) const {
  fs::path path = folder_ / file;
  const fs::path absent = folder_ / (file + ".absent");
  if (fs::exists(path)) return path;
  if (local_ || fs::exists(absent)) return std::nullopt;
  const std::string url = Text(WithoutWhiteSpace(Variable("HF_ENDPOINT", "https://huggingface.co")), "/",
                               name_, "/resolve/main/", file);
  const HubToken token = FindHubToken();
  const auto explain = [&](long status) { return ExplainHubStatus(status, name_, token); };
  if (Fetch({.url = url, .file = path, .token = token.text, .explain = explain}, events_)) return path;
  std::ofstream(absent) << "";
  return std::nullopt;
}

fs::path ModelFiles::Require(const std::string& file) const {
  // A required file may appear later, so its absence is not cached.
  if (!local_) fs::remove(folder_ / (file + ".absent"));
  if (const std::optional<fs::path> path = Find(file)) return *path;
  throw Failure(kBadInput, local_ ? "the folder " : "Hugging Face's ", name_, " has no ", file);
}

}  // namespace regatta::runner
