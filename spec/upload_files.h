#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "core/uploads/ignore_rules.h"
#include "regatta/v1/job.pb.h"
#include "regatta/v1/manifest.pb.h"

namespace regatta {

// The files of an upload, as they lie on the submitter's disk.
class UploadFiles {
 public:
  // The files that a benchmark needs: the folder that it names, or else its models or prompts that exist
  // here, whose parameters then become their names. Absent if there are none. Throws past the limits.
  static std::optional<UploadFiles> For(v1::Benchmark& benchmark, const std::filesystem::path& base);

  const v1::Manifest& manifest() const { return manifest_; }
  std::string id() const;
  std::size_t bytes() const { return bytes_; }

  // One of its blobs, or its manifest. Throws if the file has changed since.
  std::string Read(const std::string& blob) const;

 private:
  void AddFolder(const std::filesystem::path& root, const std::string& prefix, IgnoreRules rules);
  void Add(const std::filesystem::path& file, const std::string& path);
  void TakeFile(std::string& value, const std::filesystem::path& base, std::string_view advice);
  void Hash();

  v1::Manifest manifest_;
  std::map<std::string, std::filesystem::path> files_;  // By their paths in the manifest.
  std::map<std::string, std::pair<std::filesystem::path, std::int64_t>>
      blobs_;  // Each one's file and offset.
  std::size_t bytes_ = 0;
};

}  // namespace regatta
