#include "runner/files/file.h"

#include <utf8proc.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <iomanip>
#include <sstream>

#include "runner/harness/failure.h"

namespace regatta::runner {

namespace fs = std::filesystem;

std::string ReadBytes(const fs::path& file) {
  constexpr std::uintmax_t kLargest = 256 << 20;
  std::error_code error;
  const std::uintmax_t size = fs::file_size(file, error);
  if (error) throw Failure(kBadInput, "cannot read ", file.string(), ": ", error.message());
  if (size > kLargest)
    throw Failure(kBadInput, file.string(), " is larger than the 256 MiB that a data file may be");
  std::string bytes(size, '\0');
  if (!std::ifstream(file, std::ios::binary).read(bytes.data(), std::ssize(bytes))) {
    throw Failure(kBadInput, "cannot read ", file.string(), ": ", std::strerror(errno));
  }
  return bytes;
}

std::string ReadText(const fs::path& file) {
  const std::string bytes = ReadBytes(file);
  std::string text;
  for (std::ptrdiff_t at = bytes.starts_with("\xef\xbb\xbf") ? 3 : 0, size = 0; at < std::ssize(bytes);
       at += size) {
    std::int32_t code = 0;
    size = utf8proc_iterate(reinterpret_cast<const std::uint8_t*>(&bytes[at]), std::ssize(bytes) - at, &code);
    if (size <= 0 || code == 0) {
      throw Failure(kBadInput, file.string(), ":", std::ranges::count(text, '\n') + 1,
                    ": this is not UTF-8; save the file as UTF-8");
    }
    if (code != '\r') {
      text.append(bytes, at, size);
    } else if (bytes[at + 1] != '\n') {
      text += '\n';
    }
  }
  return text;
}

std::vector<fs::path> ListFolder(const fs::path& folder) {
  if (!fs::is_directory(folder)) throw Failure(kBadInput, folder.string(), " is not a folder on this agent");
  std::vector<fs::path> entries;
  for (const fs::path& entry : fs::directory_iterator(folder)) {
    if (!entry.filename().string().starts_with('.') && entry.filename() != "__MACOSX")
      entries.push_back(entry);
  }
  std::ranges::sort(entries);
  return entries;
}

fs::path Unwrap(fs::path folder) {
  for (int depth = 0; depth < 3; ++depth) {
    std::vector<fs::path> inner = ListFolder(folder);
    const auto is_note = [](const fs::path& entry) {
      const std::string name = Lower(entry.stem().string());
      return !fs::is_directory(entry) && (name.starts_with("readme") || name.starts_with("licen"));
    };
    std::erase_if(inner, is_note);
    const bool is_data =
        inner.size() != 1 || !fs::is_directory(inner[0]) || SplitOf(inner[0]) != DataSplit::kNone;
    if (is_data || Lower(inner[0].filename().string()) == "images") break;
    folder = inner[0];
  }
  return folder;
}

DataSplit SplitOf(const fs::path& entry) {
  std::string name = Lower((fs::is_directory(entry) ? entry.filename() : entry.stem()).string());
  // As in `seg_train`, `training_set`, `TestData` and `val2017`.
  std::ranges::replace_if(name, [](unsigned char c) { return std::isalpha(c) == 0; }, ' ');
  std::vector<std::string> words;
  std::istringstream text(name);
  for (std::string word; text >> word;) {
    for (const std::string_view filler : {"dataset", "set", "data", "images", "split"}) {
      if (word.ends_with(filler)) word.erase(word.size() - filler.size());
    }
    if (!word.empty()) words.push_back(word);
  }
  if (words.empty() || words.size() > 2) return DataSplit::kNone;
  const std::string& word = words.back();
  if (word == "train" || word == "training") return DataSplit::kTraining;
  if (word == "val" || word == "valid" || word == "validation" || word == "dev" || word == "eval")
    return DataSplit::kValidation;
  return word == "test" || word == "testing" ? DataSplit::kTest : DataSplit::kNone;
}

fs::path FindSplitFolder(const fs::path& parent, DataSplit split) {
  fs::path found;
  for (const fs::path& entry : ListFolder(parent)) {
    const bool is_plainer = found.empty() || entry.native().size() < found.native().size();
    if (fs::is_directory(entry) && SplitOf(entry) == split && is_plainer) found = entry;
  }
  return found;
}

fs::path FindFolder(const fs::path& parent, const std::vector<std::string>& names) {
  const std::vector<fs::path> entries = ListFolder(parent);
  for (const std::string& name : names) {
    for (const fs::path& entry : entries) {
      if (Lower(entry.filename().string()) == name && fs::is_directory(entry)) return entry;
    }
  }
  return {};
}

std::string Lower(std::string text) {
  for (char& c : text) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return text;
}

std::string Fingerprint(std::string_view bytes) {
  return Text("crc32 ", std::hex, std::setfill('0'), std::setw(8),
              crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

}  // namespace regatta::runner
