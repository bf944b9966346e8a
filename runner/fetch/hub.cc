#include "runner/fetch/hub.h"

#include <algorithm>
#include <fstream>

#include "runner/fetch/download.h"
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

std::string Variable(const char* name, const char* fallback) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : fallback;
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
  const std::string url =
      Text(Variable("HF_ENDPOINT", "https://huggingface.co"), "/", name_, "/resolve/main/", file);
  if (Fetch({.url = url, .file = path, .token = Variable("HF_TOKEN", "")}, events_)) return path;
  std::ofstream(absent) << "";
  return std::nullopt;
}

fs::path ModelFiles::Require(const std::string& file) const {
  if (!local_) fs::remove(folder_ / (file + ".absent"));  // Failing is worth asking again.
  if (const std::optional<fs::path> path = Find(file)) return *path;
  throw Failure(kBadInput, local_ ? "the folder " : "Hugging Face's ", name_, " has no ", file);
}

}  // namespace regatta::runner
