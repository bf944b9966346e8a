#pragma once

#include <filesystem>
#include <stop_token>
#include <string>

#include "agent/attempt/activity.h"
#include "regatta/v1/manifest.pb.h"
#include "rpc/endpoint.h"

namespace regatta {

// The blobs of uploads, by their SHA-256. Past a few gigabytes, those that were used longest ago go.
class UploadCache {
 public:
  explicit UploadCache(const AgentSettings& settings) : folder_(settings.state / "uploads") {}

  // Fetches what it lacks of an upload, or holds damaged. It keeps asking a source that is unavailable.
  void Fill(const std::string& upload, const BlobSource& source, const std::stop_token& stop) const;

  // Copies the files of an upload that was filled.
  void Unpack(const std::string& upload, const std::filesystem::path& target) const;

 private:
  void Obtain(const std::string& blob, const BlobSource& source, const std::stop_token& stop) const;
  std::string Read(const std::string& blob) const;
  v1::Manifest ReadManifest(const std::string& upload) const;
  void Trim() const;

  std::filesystem::path folder_;
};

// Asks the server, on behalf of an attempt.
BlobSource ServersBlobs(const Endpoint& server, const v1::AttemptId& attempt);

}  // namespace regatta
