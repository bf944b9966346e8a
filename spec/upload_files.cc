#include "spec/upload_files.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

#include <set>

#include "base/digest.h"
#include "base/utf8.h"
#include "core/metrics/quantity.h"
#include "core/plan/command.h"
#include "core/types/limits.h"
#include "core/uploads/manifest.h"
#include "system/files.h"
#include "system/home.h"

namespace regatta {
namespace {

namespace fs = std::filesystem;

// What no run needs, and where secrets are often kept. A rule such as `!.env` brings one back.
constexpr const char* kAlwaysIgnored = ".git\n__pycache__/\n.venv/\n.DS_Store\n.env\n.ssh/\n.aws/";

std::string ReadPiece(const fs::path& file, std::int64_t offset) {
  std::optional<std::string> data = ReadFile(file, limits::kBlobBytes, offset);
  if (!data) throw Invalid("{}", SystemError("read " + file.string()).what());
  return std::move(*data);
}

bool IsWithin(const fs::path& path, const fs::path& root) {
  const fs::path relative = fs::weakly_canonical(path).lexically_relative(root);
  return !relative.empty() && *relative.begin() != "..";
}

// Of the parameters with these names, in the benchmark's sweep and in its sides.
std::vector<std::string*> ValuesOf(v1::Benchmark& benchmark, const std::set<std::string>& names) {
  std::vector lists = {benchmark.mutable_sweep()};
  if (benchmark.has_sides())
    lists.insert(lists.end(), {benchmark.mutable_sides()->mutable_a()->mutable_params(),
                               benchmark.mutable_sides()->mutable_b()->mutable_params()});
  std::vector<std::string*> values;
  for (auto* axes : lists) {
    for (v1::Axis& axis : *axes) {
      if (!names.contains(absl::AsciiStrToLower(axis.name()))) continue;
      for (std::string& value : *axis.mutable_values()) values.push_back(&value);
    }
  }
  return values;
}

}  // namespace

std::optional<UploadFiles> UploadFiles::For(v1::Benchmark& benchmark, const fs::path& base) {
  UploadFiles upload_files;
  if (const std::string& folder = benchmark.upload().folder(); !folder.empty()) {
    if (!fs::is_directory(base / folder))
      throw Invalid("there is no folder {} to upload", (base / folder).lexically_normal().string());
    IgnoreRules rules;
    rules.Add(kAlwaysIgnored, "");
    upload_files.AddFolder(fs::canonical(base / folder), "", rules);
  } else if (absl::EqualsIgnoreCase(benchmark.workload(), kModel)) {
    for (std::string* value : ValuesOf(benchmark, {"file", "reference"})) {
      // An absolute path is a file on the agents.
      if (!fs::path(*value).is_absolute())
        upload_files.TakeFile(*value, base,
                              "; for one that is already on the agents, give its absolute path");
    }
  } else if (absl::EqualsIgnoreCase(benchmark.workload(), kServing)) {
    for (std::string* value : ValuesOf(benchmark, {"data"}))
      upload_files.TakeFile(*value, base, " on this machine, from which the prompts are uploaded");
  }
  if (upload_files.files_.empty() && benchmark.upload().folder().empty()) return std::nullopt;
  upload_files.Hash();
  benchmark.mutable_upload()->set_id(upload_files.id());
  return upload_files;
}

// Replaces the value with the file's name in the upload. `advice` ends the message if there is no such file.
void UploadFiles::TakeFile(std::string& value, const fs::path& base, std::string_view advice) {
  const fs::path file = (base / ExpandHome(value)).lexically_normal();
  if (std::error_code ignored; !fs::is_regular_file(file, ignored))
    throw Invalid("there is no file {}{}", file.string(), advice);
  const fs::path relative = file.lexically_relative(base);
  value = *relative.begin() == ".." ? file.filename() : relative;
  if (files_.contains(value) && files_.at(value) != file)
    throw Invalid("two of the files are named {}", value);
  if (!files_.contains(value)) Add(file, value);
}

void UploadFiles::AddFolder(const fs::path& root, const std::string& prefix, IgnoreRules rules) {
  const fs::path folder = root / prefix;
  const fs::path own = folder / ".regattaignore";
  const std::string text =
      ReadFile(fs::exists(own) ? own : folder / ".gitignore", limits::kSuiteBytes).value_or("");
  if (absl::StrContains(text, '\0'))
    throw Invalid("the ignore rules of {} are not UTF-8; save them as UTF-8", folder.string());
  rules.Add(text, prefix);
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const std::string path = prefix + entry.path().filename().string();
    if (rules.Ignores(path, entry.is_directory())) continue;
    if (entry.is_symlink() && (!entry.is_regular_file() || !IsWithin(entry.path(), root)))
      throw Invalid("{} is a link to something other than a file of the upload; list it in .regattaignore",
                    path);
    if (entry.is_directory()) {
      AddFolder(root, path + "/", rules);
    } else if (entry.is_regular_file()) {
      Add(entry.path(), path);
    }
  }
}

void UploadFiles::Add(const fs::path& file, const std::string& path) {
  if (!IsUtf8(path)) throw Invalid("the name {:?} is not UTF-8", path);
  files_[path] = file;
  bytes_ += fs::file_size(file);
  if (bytes_ > limits::kUploadBytes || files_.size() > limits::kUploadFiles) {
    throw Invalid(
        "an upload may have {} in {} files, and passes that at {}; list what the run does not need in "
        ".regattaignore, and keep large data on the agents",
        FormatQuantity(limits::kUploadBytes, "bytes"), limits::kUploadFiles, path);
  }
}

void UploadFiles::Hash() {
  for (const auto& [path, source] : files_) {
    v1::Manifest::File& file = *manifest_.add_files();
    file.set_path(path);
    file.set_executable((fs::status(source).permissions() & fs::perms::owner_exec) != fs::perms::none);
    for (std::int64_t offset = 0; std::cmp_less(offset, fs::file_size(source));
         offset += limits::kBlobBytes) {
      file.add_blobs(Sha256(ReadPiece(source, offset)));
      blobs_[*file.blobs().rbegin()] = {source, offset};
    }
  }
  CheckManifest(manifest_);
}

std::string UploadFiles::id() const { return Sha256(manifest_.SerializeAsString()); }

std::string UploadFiles::Read(const std::string& blob) const {
  if (!blobs_.contains(blob)) return manifest_.SerializeAsString();
  const auto& [file, offset] = blobs_.at(blob);
  std::string data = ReadPiece(file, offset);
  if (Sha256(data) != blob) throw Failed("{} changed while it was being uploaded", file.string());
  return data;
}

}  // namespace regatta
