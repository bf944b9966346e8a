#include "runner/datasets/yolo_folder.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>

#include "base/standard/delimited.h"
#include "runner/datasets/image_folder.h"
#include "runner/files/file.h"
#include "runner/harness/failure.h"

namespace regatta::runner {
namespace {

namespace fs = std::filesystem;

constexpr std::uint8_t kPadding = 114;

struct LabelledImage {
  fs::path image;
  std::vector<Box> boxes;
};
using LabelledImages = std::vector<LabelledImage>;

Box ParseBox(std::string line, int classes, const std::string& where) {
  // With spaces between the numbers too, a comma could be a decimal one.
  if (line.find_first_of(" \t") == std::string::npos || line.find(", ") != std::string::npos)
    std::ranges::replace(line, ',', ' ');
  std::istringstream fields(line);
  std::vector<double> numbers;
  for (double number = 0; fields >> number;) numbers.push_back(number);
  if (!fields.eof() || numbers.size() < 5 || numbers.size() % 2 == 0) {
    throw Failure(kBadInput, where, ": expected `class x y width height`, with decimal points");
  }
  if (numbers[0] < 0 || numbers[0] >= classes || numbers[0] != std::floor(numbers[0])) {
    throw Failure(kBadInput, where, ": the class ", numbers[0], " is not one of 0 to ", classes - 1,
                  "; `classes` sets how many there are");
  }
  if (std::any_of(numbers.begin() + 1, numbers.end(),
                  [](double share) { return share < -0.01 || share > 1.01; })) {
    throw Failure(kBadInput, where, ": coordinates are shares of the image from 0 to 1, not pixels");
  }
  const auto label = static_cast<int>(numbers[0]);
  if (numbers.size() == 5) return {label, numbers[1], numbers[2], numbers[3], numbers[4]};
  std::array<std::vector<double>, 2> corners;
  for (std::size_t i = 1; i < numbers.size(); ++i) corners.at(1 - (i % 2)).push_back(numbers[i]);
  const auto [left, right] = std::ranges::minmax(corners[0]);
  const auto [top, bottom] = std::ranges::minmax(corners[1]);
  return {label, (left + right) / 2, (top + bottom) / 2, right - left, bottom - top};
}

LabelledImages ListLabelledImages(const fs::path& images, const fs::path& labels, int classes) {
  if (labels.empty()) throw Failure(kBadInput, images.string(), " has no `labels` folder to go with it");
  LabelledImages labelled_images;
  for (const fs::path& image : FindImages(images)) {
    labelled_images.push_back(
        {image,
         ReadYoloLabels((labels / image.lexically_relative(images)).replace_extension(".txt"), classes)});
  }
  return labelled_images;
}

LabelledImages FindSplit(const fs::path& folder, DataSplit split, int classes) {
  const fs::path all_images = FindFolder(folder, {"images"});
  if (const fs::path images = all_images.empty() ? fs::path() : FindSplitFolder(all_images, split);
      !images.empty()) {
    const fs::path all_labels = FindFolder(folder, {"labels"});
    return ListLabelledImages(images, all_labels.empty() ? fs::path() : FindSplitFolder(all_labels, split),
                              classes);
  }
  const fs::path own = FindSplitFolder(folder, split);
  const fs::path images = own.empty() ? fs::path() : FindFolder(own, {"images"});
  return images.empty() ? LabelledImages() : ListLabelledImages(images, FindFolder(own, {"labels"}), classes);
}

// Draws the image on the canvas, and adds the parts of its objects that are in view.
void Place(const LabelledImage& labelled, const Image& image, const Placement& place, Example& example) {
  Draw(image, place, example.image);
  const double side = example.image.width;
  for (const Box& box : labelled.boxes) {
    const auto across = [&](double share) { return std::clamp(place.x + (share * place.width), 0.0, side); };
    const auto down = [&](double share) { return std::clamp(place.y + (share * place.height), 0.0, side); };
    const double left = across(box.x - (box.width / 2));
    const double top = down(box.y - (box.height / 2));
    const double width = across(box.x + (box.width / 2)) - left;
    const double height = down(box.y + (box.height / 2)) - top;
    if (width > 2 && height > 2 &&
        width * height > 0.1 * box.width * place.width * box.height * place.height) {
      example.boxes.push_back(
          {box.label, (left + (width / 2)) / side, (top + (height / 2)) / side, width / side, height / side});
    }
  }
}

Placement Fit(const Image& image, double side) {
  const double scale = side / std::max(image.width, image.height);
  return {.width = image.width * scale, .height = image.height * scale};
}

Example Letterbox(const LabelledImage& labelled, int side) {
  Example example{.image = Image(side, side, kPadding)};
  const Image image = ReadImage(labelled.image);
  const Placement fit = Fit(image, side);
  Place(labelled, image, {(side - fit.width) / 2, (side - fit.height) / 2, fit.width, fit.height}, example);
  return example;
}

// Four images meet at one point.
Example Mosaic(const LabelledImages& labelled_images, std::int64_t index, int side, std::mt19937& random) {
  const double zoom = Between(0.5, 1.5, random);
  const auto meeting = [&] {
    const double shift = Between(0.4, 0.6, random);
    return side * (shift + (zoom * Between(-0.5, 0.5, random)));
  };
  const double x = meeting();
  const double y = meeting();
  Example example{.image = Image(side, side, kPadding)};
  const auto own_corner = random() % 4;
  for (unsigned corner = 0; corner < 4; ++corner) {
    const LabelledImage& labelled =
        labelled_images[corner == own_corner ? index : random() % labelled_images.size()];
    const Image image = ReadImage(labelled.image);
    const Placement fit = Fit(image, side * zoom);
    Place(labelled, image,
          {corner % 2 == 0 ? x - fit.width : x, corner < 2 ? y - fit.height : y, fit.width, fit.height},
          example);
  }
  if (random() % 2 == 0) {
    Mirror(example.image);
    for (Box& box : example.boxes) box.x = 1 - box.x;
  }
  return example;
}

}  // namespace

std::vector<Box> ReadYoloLabels(const fs::path& file, int classes) {
  std::vector<Box> boxes;
  std::istringstream lines(fs::exists(file) ? ReadText(file) : "");
  int number = 1;
  for (std::string line; std::getline(lines, line); ++number) {
    const std::string row(Trim(line));
    if (!row.empty() && !row.starts_with('#'))
      boxes.push_back(ParseBox(row, classes, Text(file.string(), ":", number)));
  }
  return boxes;
}

ImageData OpenYoloFolder(const fs::path& given, int side, int classes) {
  const fs::path folder = Unwrap(given);
  const auto training = std::make_shared<LabelledImages>(FindSplit(folder, DataSplit::kTraining, classes));
  const auto validation =
      std::make_shared<LabelledImages>(FindSplit(folder, DataSplit::kValidation, classes));
  if (const fs::path images = FindFolder(folder, {"images"});
      training->empty() && validation->empty() && !images.empty()) {
    *training = ListLabelledImages(images, FindFolder(folder, {"labels"}), classes);
  }
  std::size_t objects = 0;
  std::string listing;
  for (const LabelledImage& labelled : *training) {
    objects += labelled.boxes.size();
    listing += Text(labelled.image.filename().string(), " ", labelled.boxes.size(), "\n");
  }
  if (objects == 0)
    throw Failure(kBadInput, folder.string(),
                  " has no labelled training images; expected images/train and labels/train");
  if (!validation->empty() &&
      std::ranges::all_of(*validation, [](const LabelledImage& each) { return each.boxes.empty(); })) {
    throw Failure(
        kBadInput, "none of the validation images in ", folder.string(),
        " has a label, so its val_loss would mean nothing; each needs a .txt file with its objects");
  }
  return {.training = {std::ssize(*training),
                       [=](std::int64_t index, std::mt19937& random) {
                         return Mosaic(*training, index, side, random);
                       }},
          .validation = {std::ssize(*validation),
                         [=](std::int64_t index, std::mt19937&) {
                           return Letterbox((*validation)[index], side);
                         }},
          .classes = classes,
          .identity = Text(training->size(), " training images with ", objects, " objects and ",
                           validation->size(), " validation images (names' ", Fingerprint(listing), ")")};
}

}  // namespace regatta::runner
