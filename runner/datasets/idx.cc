#include "runner/datasets/idx.h"

#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <map>
#include <memory>
#include <set>

#include "runner/files/file.h"
#include "runner/harness/failure.h"

namespace regatta::runner {
namespace {

namespace fs = std::filesystem;
using Bytes = std::vector<std::uint8_t>;

constexpr std::uint8_t kUnsignedByteType = 0x08;
constexpr double kLargestArrayBytes = 0x1p32;

class Reader {
 public:
  explicit Reader(const fs::path& path) : name_(path.string()), file_(gzopen(path.c_str(), "rb"), gzclose) {
    if (!file_) throw Failure(kBadInput, "cannot open ", name_, ": ", std::strerror(errno));
  }

  // With `last`, the file must end there. Reading to the end is also what makes zlib verify its checksum.
  Bytes Read(std::size_t count, const char* what, bool last = false) {
    Bytes bytes = ReadUpTo(count + (last ? 1 : 0));
    if (bytes.size() < count) {
      throw Failure(kBadInput, name_, " is truncated: it has ", bytes.size(), " of the ", count,
                    " bytes of its ", what);
    }
    if (bytes.size() > count) throw Failure(kBadInput, name_, " is longer than its header says");
    if (last && cut_short_) throw Failure(kBadInput, name_, " is truncated: its gzip checksum is missing");
    return bytes;
  }

 private:
  // Returns fewer bytes only at the end of the file. Memory grows with what is read, and not with the size
  // that a header claims.
  Bytes ReadUpTo(std::size_t count) {
    constexpr std::size_t kChunk = 1 << 20;
    Bytes bytes;
    for (int size = 1; size > 0 && bytes.size() < count;) {
      const std::size_t start = bytes.size();
      bytes.resize(std::min(count, start + kChunk));
      size = gzread(file_.get(), &bytes[start], static_cast<unsigned>(bytes.size() - start));
      int error = Z_OK;
      gzerror(file_.get(), &error);
      cut_short_ |= error == Z_BUF_ERROR;  // zlib forgets this at the next read.
      if (error != Z_OK && !cut_short_)
        throw Failure(kBadInput, name_, " is corrupt: it cannot be decompressed");
      bytes.resize(start + std::max(size, 0));
    }
    return bytes;
  }

  bool cut_short_ = false;
  std::string name_;
  std::unique_ptr<gzFile_s, int (*)(gzFile)> file_;
};

std::string Normalize(std::string name) {
  std::ranges::replace_if(name, [](char c) { return c == '.' || c == '_'; }, '-');
  if (name.ends_with("-gz")) name.resize(name.size() - 3);
  return name;
}

}  // namespace

IdxFile ReadIdx(const fs::path& path) {
  Reader reader(path);
  const Bytes magic = reader.Read(4, "header");
  if (magic[0] != 0 || magic[1] != 0 || magic[2] != kUnsignedByteType || magic[3] == 0) {
    throw Failure(kBadInput, path.string(), " is not an IDX file of bytes");
  }
  IdxFile file{.path = path};
  double size = 1;
  for (std::uint8_t axis = 0; axis < magic[3]; ++axis) {
    std::int64_t length = 0;
    for (const std::uint8_t byte : reader.Read(4, "header")) length = (length << 8) | byte;
    file.shape.push_back(length);
    size *= static_cast<double>(length);
  }
  if (size > kLargestArrayBytes) throw Failure(kBadInput, path.string(), " claims to hold more than 4 GiB");
  file.bytes = reader.Read(static_cast<std::size_t>(size), "data", /*last=*/true);
  file.crc32 = crc32_z(0, file.bytes.data(), file.bytes.size());
  return file;
}

fs::path FindIdx(const fs::path& folder, const std::string& name) {
  if (!fs::is_directory(folder)) throw Failure(kBadInput, folder.string(), " is not a folder on this agent");
  std::map<int, std::set<fs::path>> by_depth;
  const auto options =
      fs::directory_options::skip_permission_denied | fs::directory_options::follow_directory_symlink;
  for (auto entry = fs::recursive_directory_iterator(folder, options); entry != fs::end(entry); ++entry) {
    if (entry.depth() == 2) entry.disable_recursion_pending();
    if (Normalize(Lower(entry->path().filename().string())) == name && entry->is_regular_file()) {
      by_depth[entry.depth()].insert(entry->path());
    }
  }
  if (by_depth.empty()) throw Failure(kBadInput, folder.string(), " has no ", name, " or ", name, ".gz");
  const std::set<fs::path>& nearest = by_depth.begin()->second;
  if (nearest.begin()->parent_path() != nearest.rbegin()->parent_path()) {
    throw Failure(kBadInput, folder.string(), " holds several data sets; name ",
                  nearest.begin()->parent_path().string(), " or ", nearest.rbegin()->parent_path().string());
  }
  return *nearest.begin();
}

}  // namespace regatta::runner
