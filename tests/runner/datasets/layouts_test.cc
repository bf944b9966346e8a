#include <gmock/gmock.h>

#include "runner/datasets/exif.h"
#include "runner/datasets/image_folder.h"
#include "runner/datasets/labelled_text.h"
#include "runner/datasets/yolo_folder.h"
#include "tests/support/refusal.h"
#include "tests/support/scratch.h"

namespace regatta::runner {
namespace {

using testing::StartsWith;

// The images are listed, and not read.
std::string ImagesIn(std::initializer_list<std::string> files) {
  const Scratch scratch;
  for (const std::string& file : files) scratch.Write(file + ".jpg", "");
  return OpenImageFolder(scratch.path(), 8).identity;
}

TEST(ImageLayouts, FindTheSplitsUnderTheirUsualNamesAndWrappers) {
  for (const auto& [training, validation] : {std::pair<std::string, std::string>("train_set", "test_set"),
                                             {"Training", "Testing"},
                                             {"pets/v2/train", "pets/v2/valid"},
                                             {"seg_train/seg_train", "seg_test/seg_test"},
                                             {"TrainData", "val2017"}}) {
    EXPECT_THAT(ImagesIn({training + "/cat/1", training + "/dog/1", validation + "/dog/1"}),
                StartsWith("2 training and 1 validation images in 2 classes"))
        << training;
  }
}

TEST(ImageLayouts, TellAClassFromASplitOrAWrapper) {
  EXPECT_THAT(ImagesIn({"bus/1", "train/1", "car/1"}),
              StartsWith("3 training and 0 validation images in 3 classes"));
  const Scratch scratch;
  scratch.Write("cat/1.jpg", "");
  EXPECT_THAT(OpenImageFolder(scratch.path(), 8).assumptions,
              testing::ElementsAre(testing::HasSubstr("one class")));
}

TEST(YoloLayouts, RefuseValidationImagesWithoutAnyLabel) {
  const Scratch scratch;
  for (const char* file : {"x/images/train/a.jpg", "x/images/val/b.jpg", "x/labels/val/b.xml"})
    scratch.Write(file, "");
  scratch.Write("x/labels/train/a.txt", "0 .5 .5 .2 .2\n");
  EXPECT_REFUSED(OpenYoloFolder(scratch.path(), 32, 1), "none of the validation images");
}

TEST(TextLayouts, FindALabelInWordsOnEitherSide) {
  const Scratch scratch;
  for (const char* rows : {"spam\twin now\nham\tsee you\nham\tok\n", "win now\tspam\nsee you\tham\nok\tham\n",
                           "spam\twin a prize\nham\tsee you\n"})
    EXPECT_EQ(ReadLabelledText(scratch.Write("train.tsv", rows)).at(0).label, "spam") << rows;
}

TEST(Exif, TurnsEachOrientationUprightInEitherByteOrder) {
  using namespace std::string_literals;
  // The stored rows are 1 2 3 and 4 5 6.
  Image stored(3, 2);
  for (std::size_t i = 0; i < 6; ++i) stored.rgb[3 * i] = static_cast<std::uint8_t>('1' + i);
  for (char orientation = 1; const char* expected : {"123456", "321654", "654321", "456123", "142536",
                                                     "415263", "635241", "362514"}) {
    for (const std::string& exif : {"MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0"s + orientation,
                                    "II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0"s + orientation + '\0'}) {
      const Image upright = TurnUpright(stored, exif);
      std::string pixels;
      for (std::size_t i = 0; i < 6; ++i) pixels += static_cast<char>(upright.rgb[3 * i]);
      EXPECT_EQ(pixels, expected);
      EXPECT_EQ(upright.width, orientation < 5 ? 3 : 2);
    }
    ++orientation;
  }
}

}  // namespace

}  // namespace regatta::runner
