#include <zlib.h>

#include <sstream>

#include "runner/datasets/idx.h"
#include "tests/support/refusal.h"
#include "tests/support/scratch.h"

namespace regatta::runner {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;

class IdxTest : public testing::Test {
 protected:
  std::string Gzip(const std::string& bytes) const {
    const std::filesystem::path path = folder.path() / "scratch.gz";
    gzFile file = gzopen(path.c_str(), "wb");
    gzwrite(file, bytes.data(), bytes.size());
    gzclose(file);
    std::ostringstream zipped;
    zipped << std::ifstream(path, std::ios::binary).rdbuf();
    return zipped.str();
  }

  IdxFile Read(const std::string& bytes) const { return ReadIdx(folder.Write("file", bytes)); }

  Scratch folder;
  std::string two_by_three = "\0\0\x08\x02\0\0\0\x02\0\0\0\x03\1\2\3\4\5\xff"s;
};

TEST_F(IdxTest, ReadsPlainAndGzippedAlike) {
  for (const std::string& bytes : {two_by_three, Gzip(two_by_three)}) {
    EXPECT_THAT(Read(bytes).shape, ElementsAre(2, 3));
    EXPECT_THAT(Read(bytes).bytes, ElementsAre(1, 2, 3, 4, 5, 255));
  }
}

TEST_F(IdxTest, NoticesACutAnywhere) {
  EXPECT_REFUSED(Read(two_by_three.substr(0, 16)), "file is truncated: it has 4 of the 6 bytes of its data");
  for (const std::string& whole : {two_by_three, Gzip(two_by_three)}) {
    for (std::size_t size = 0; size < whole.size(); ++size)
      EXPECT_REFUSED(Read(whole.substr(0, size)), "truncated") << size;
  }
}

TEST_F(IdxTest, NamesOtherDamage) {
  EXPECT_REFUSED(Read("<html>404</html>"), "not an IDX file");
  EXPECT_REFUSED(Read(two_by_three + "x"), "longer than its header says");
  EXPECT_REFUSED(Read("\0\0\x08\x02\xff\xff\xff\xff\xff\xff\xff\xff"s), "more than 4 GiB");
  std::string flipped = Gzip(two_by_three);
  ++flipped[flipped.size() - 6];
  EXPECT_REFUSED(Read(flipped), "corrupt");
}

TEST_F(IdxTest, FindsFilesUnderTheNamesThatMirrorsGiveThem) {
  const std::string name = "train-images-idx3-ubyte";
  EXPECT_REFUSED(FindIdx(folder.path(), name), "has no train-images-idx3-ubyte");
  const auto torchvision = folder.Write("MNIST/raw/train-images-idx3-ubyte.gz", "");
  EXPECT_EQ(FindIdx(folder.path(), name), torchvision);
  folder.Write("FashionMNIST/raw/train-images-idx3-ubyte", "");
  EXPECT_REFUSED(FindIdx(folder.path(), name), "several data sets");
  const auto kaggle = folder.Write("Train-Images.idx3-ubyte", "");
  EXPECT_EQ(FindIdx(folder.path(), name), kaggle);
}

}  // namespace
}  // namespace regatta::runner
