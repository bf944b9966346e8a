#include "core/uploads/manifest.h"
#include "spec/upload_files.h"
#include "tests/support/messages.h"
#include "tests/support/refusal.h"
#include "tests/support/scratch.h"

namespace regatta {
namespace {

using testing::ElementsAre;

class UploadFilesTest : public testing::Test {
 protected:
  std::vector<std::string> Paths() {
    const UploadFiles upload_files = UploadFiles::For(benchmark, folder.path()).value();
    std::vector<std::string> paths;
    std::ranges::transform(upload_files.manifest().files(), std::back_inserter(paths),
                           &v1::Manifest::File::path);
    return paths;
  }

  Scratch folder;
  v1::Benchmark benchmark = FromText<v1::Benchmark>("upload { folder: '.' }");
};

TEST_F(UploadFilesTest, FollowsIgnoreRulesAsGitDoes) {
  for (const char* name : {"a.py", "a.log", "keep.log", ".env", ".git/config", "data/x", "src/data",
                           "src/top", "top", "src/b/c.tmp", "src/d1"})
    folder.Write(name, "");
  folder.Write(".gitignore",
               "\uFEFF# Results\r\n*.log  \r\n!keep.log\r\n\r\ndata/\r\n/top\r\nsrc/**/*.tmp\r\n");
  folder.Write("src/.gitignore", "d[0-9]\n.gitignore");
  EXPECT_THAT(Paths(), ElementsAre(".gitignore", "a.py", "keep.log", "src/data", "src/top"));
}

TEST_F(UploadFilesTest, PrefersItsOwnIgnoreFile) {
  folder.Write("data.bin", "");
  folder.Write(".gitignore", "*.bin");
  folder.Write(".regattaignore", ".*");
  EXPECT_THAT(Paths(), ElementsAre("data.bin"));
}

TEST_F(UploadFilesTest, RefusesALinkThatLeadsOutAndAFolderPastTheLimit) {
  std::filesystem::create_symlink("/etc/passwd", folder.path() / "link");
  EXPECT_REFUSED(Paths(), "link is a link");
  std::filesystem::remove(folder.path() / "link");
  std::filesystem::resize_file(folder.Write("huge", ""), std::uintmax_t{2} << 30);
  EXPECT_REFUSED(Paths(), "passes that at huge");
}

TEST_F(UploadFilesTest, NoticesAFileThatChangesUnderIt) {
  folder.Write("a", "before");
  const UploadFiles upload_files = UploadFiles::For(benchmark, folder.path()).value();
  folder.Write("a", "after");
  EXPECT_REFUSED(upload_files.Read(upload_files.manifest().files(0).blobs(0)), "changed while");
}

TEST(Manifest, CannotReachOutsideItsFolder) {
  for (const std::string path : {"/etc/x", "../x", "a/../../x", "", "a//b"})
    EXPECT_REFUSED(CheckManifest(FromText<v1::Manifest>("files { path: '" + path + "' }")),
                   "would not stay inside");
  EXPECT_REFUSED(CheckManifest(FromText<v1::Manifest>("files { path: 'a' blobs: '../id' }")), "no SHA-256");
}

}  // namespace
}  // namespace regatta
