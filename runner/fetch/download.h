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
  // The likely cause of an HTTP status and what to do about it, to follow the error's message. May be empty.
  std::function<std::string(long status)> explain;
};

// Makes the file exist, unless the server has none, and then returns false. An interrupted download resumes
// from FILE.part, and only a whole, verified one gets the file's name.
//
// A broken connection or a server's fault is tried again after a growing pause, and a rate limit after the
// time that the server names. Any other refusal throws at once.
bool Fetch(const Download& download, Events& events);

// In hexadecimal. With `unzip`, of a gzipped file's content.
std::string Sha256(const std::filesystem::path& file, bool unzip = false);

}  // namespace regatta::runner
