#include <png.h>

#include "runner/datasets/yolo_folder.h"
#include "tests/support/refusal.h"
#include "tests/support/scratch.h"

namespace regatta::runner {
namespace {

std::vector<Box> ReadBoxes(const std::string& bytes) {
  return ReadYoloLabels(Scratch().Write("a.txt", bytes), 10);
}

TEST(YoloLabels, AreBoxesOrPolygons) {
  for (const char* bytes : {"3 0.5 0.25 0.5 0.25", "\r\n3.0\t.5\t.25\t.5\t.25 \r\n", "3,0.5,0.25,0.5,0.25",
                            "3 0.25 0.125 0.75 0.2 0.5 0.375"}) {
    EXPECT_THAT(ReadBoxes(bytes), testing::ElementsAre(testing::FieldsAre(3, 0.5, 0.25, 0.5, 0.25))) << bytes;
  }
  EXPECT_REFUSED(ReadBoxes("3 0,5 0,25 0,5 0,25"), "a.txt:1: expected `class x y width height`");
  EXPECT_REFUSED(ReadBoxes("\n10 0.5 0.5 0.1 0.1"), "a.txt:2: the class 10 is not one of 0 to 9");
}

TEST(YoloFolder, BoxesFollowTheirObjectsThroughAMosaic) {
  const Scratch folder;
  Image labelled(100, 60);
  Draw(Image(1, 1, 255), {.x = 10, .y = 30, .width = 30, .height = 24}, labelled);
  png_image png{.version = PNG_IMAGE_VERSION, .width = 100, .height = 60, .format = PNG_FORMAT_RGB};
  png_image_write_to_file(&png, folder.Write("train/images/a.png", "").c_str(), 0, labelled.rgb.data(), 0,
                          nullptr);
  folder.Write("train/labels/a.txt", "0 0.25 0.7 0.3 0.4");

  const ImageData data = OpenYoloFolder(folder.path(), 128, 1);
  std::mt19937 random(1);
  int boxes = 0;
  for (int trial = 0; trial < 50; ++trial) {
    const Example example = data.training.load(0, random);
    for (const Box& box : example.boxes) {
      for (const double inset : {-0.25, 0.25}) {
        const auto x = static_cast<std::size_t>((box.x + (inset * box.width)) * 128);
        const auto y = static_cast<std::size_t>((box.y + (inset * box.height)) * 128);
        EXPECT_GT(example.image.rgb.at(3 * ((y * 128) + x)), 150);
      }
      ++boxes;
    }
  }
  EXPECT_GT(boxes, 50);
}

}  // namespace
}  // namespace regatta::runner
