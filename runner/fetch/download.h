#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include "runner/harness/events.h"

namespace regatta::runner {

struct Download {
  std::string url;
  std::filesystem::path file;
  std::string token;  // Sent as a bearer token, to the first host only.
  // Whether the finished file is right. By default it must match the server's ETag, if that is a SHA-256.
  std::function<bool(const std::filesystem::path&)> verify;
};

// Makes the file exist, unless the server has none, and then returns false. An interrupted download resumes
// from FILE.part, and only a whole, verified one gets the file's name.
bool Fetch(const Download& download, Events& events);

// In hexadecimal. With `unzip`, of a gzipped file's content.
std::string Sha256(const std::filesystem::path& file, bool unzip = false);

}  // namespace regatta::runner
