#include "agent/attempt/upload_cache.h"

#include <fcntl.h>

#include <algorithm>
#include <thread>

#include "base/digest.h"
#include "core/types/limits.h"
#include "core/uploads/manifest.h"
#include "regatta/v1/file_service.grpc.pb.h"
#include "rpc/connection.h"
#include "system/files.h"

namespace regatta {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kCacheBytes = 4 * limits::kUploadBytes;

std::string Fetch(const std::string& blob, const BlobSource& source, const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    try {
      return source(blob, stop);
    } catch (const Error& error) {
      if (error.kind() != Error::Kind::kUnavailable) throw;
      std::this_thread::sleep_for(std::chrono::milliseconds(500));
    }
  }
  throw Failed("the download was stopped");
}

}  // namespace

void UploadCache::Fill(const std::string& upload, const BlobSource& source,
                       const std::stop_token& stop) const {
  if (upload.find_first_not_of("0123456789abcdef") != std::string::npos)
    throw Invalid("'{}' names no upload", upload);
  fs::create_directories(folder_);
  Obtain(upload, source, stop);
  for (const std::string& blob : BlobsOf(ReadManifest(upload))) Obtain(blob, source, stop);
  Trim();
}

void UploadCache::Obtain(const std::string& blob, const BlobSource& source,
                         const std::stop_token& stop) const {
  if (const std::optional<std::string> held = ReadFile(folder_ / blob); held && Sha256(*held) == blob) {
    fs::last_write_time(folder_ / blob, fs::file_time_type::clock::now());
    return;
  }
  const std::string data = Fetch(blob, source, stop);
  if (Sha256(data) != blob) throw Failed("a file of the upload arrived damaged");
  WriteAll(Open(folder_ / blob, O_WRONLY | O_CREAT | O_TRUNC), data);
}

std::string UploadCache::Read(const std::string& blob) const {
  std::optional<std::string> data = ReadFile(folder_ / blob);
  if (!data) throw SystemError("read " + (folder_ / blob).string());
  return std::move(*data);
}

v1::Manifest UploadCache::ReadManifest(const std::string& upload) const {
  v1::Manifest manifest;
  if (!manifest.ParseFromString(Read(upload))) throw Failed("the upload's manifest is damaged");
  CheckManifest(manifest);
  return manifest;
}

void UploadCache::Unpack(const std::string& upload, const fs::path& target) const {
  const v1::Manifest manifest = ReadManifest(upload);
  for (const v1::Manifest::File& file : manifest.files()) {
    const fs::path path = target / file.path();
    fs::create_directories(path.parent_path());
    const Descriptor copy = Open(path, O_WRONLY | O_CREAT | O_EXCL);
    for (const std::string& blob : file.blobs()) WriteAll(copy, Read(blob));
    if (file.executable()) fs::permissions(path, fs::perms::owner_exec, fs::perm_options::add);
  }
}

void UploadCache::Trim() const {
  std::vector<std::pair<fs::file_time_type, fs::path>> blobs;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_))
    blobs.emplace_back(entry.last_write_time(), entry.path());
  std::ranges::sort(blobs, std::greater());
  std::size_t bytes = 0;
  for (const auto& [used, path] : blobs) {
    bytes += fs::file_size(path);
    if (bytes > kCacheBytes) fs::remove(path);
  }
}

BlobSource ServersBlobs(const Endpoint& server, const v1::AttemptId& attempt) {
  return [connection = Connection(server), attempt](const std::string& name,
                                                    const std::stop_token& stop) mutable {
    v1::GetBlobRequest request;
    *request.mutable_attempt() = attempt;
    request.set_name(name);
    return connection.Call(&v1::FileService::Stub::GetBlob, request, stop).data();
  };
}

}  // namespace regatta
