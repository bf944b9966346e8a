#pragma once

#include <filesystem>
#include <stop_token>
#include <string>

#include "agent/attempt/activity.h"
#include "regatta/v1/manifest.pb.h"
#include "rpc/endpoint.h"

namespace regatta {

// Keeps the blobs of uploads under their SHA-256. Beyond a few gigabytes, the least recently used are
// deleted.
class UploadCache {
 public:
  explicit UploadCache(const AgentSettings& settings) : folder_(settings.state / "uploads") {}

  // Fetches the upload's blobs that are missing or damaged. It retries while the source is unavailable.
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

// A source that fetches blobs from the server. The attempt proves that the agent may read them.
BlobSource ServersBlobs(const Endpoint& server, const v1::AttemptId& attempt);

}  // namespace regatta
