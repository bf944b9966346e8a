#include "runner/datasets/image_folder.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <memory>

#include "runner/files/file.h"
#include "runner/harness/failure.h"

namespace regatta::runner {
namespace {

namespace fs = std::filesystem;

// The part of an image, in its own pixels, that fills the model's square.
using Crop = Placement;

Crop CentreCrop(const Image& image) {
  const double side = 0.875 * std::min(image.width, image.height);  // 224 of 256.
  return {(image.width - side) / 2, (image.height - side) / 2, side, side};
}

// 8% to all of the area, with sides between 3:4 and 4:3.
Crop RandomCrop(const Image& image, std::mt19937& random) {
  for (int tried = 0; tried < 10; ++tried) {
    const double area = Between(0.08, 1, random) * image.width * image.height;
    const double width = std::sqrt(area * std::pow(4.0 / 3, Between(-1, 1, random)));
    const double height = area / width;
    if (width <= image.width && height <= image.height) {
      return {Between(0, image.width - width, random), Between(0, image.height - height, random), width,
              height};
    }
  }
  return CentreCrop(image);
}

struct Split {
  std::vector<std::pair<fs::path, std::int64_t>> files;
  std::string listing;
};

// With `learn`, a class that is new is added. Otherwise it is an error.
Split ListSplit(const fs::path& folder, std::map<std::string, std::int64_t>& classes, bool learn) {
  Split split;
  for (const fs::path& entry : ListFolder(folder)) {
    const std::vector<fs::path> images =
        fs::is_directory(entry) ? FindImages(entry) : std::vector<fs::path>();
    if (images.empty()) continue;
    const std::string name = entry.filename().string();
    if (!learn && !classes.contains(name))
      throw Failure(kBadInput, entry.string(), " is a class that the training images lack");
    const std::int64_t label = classes.emplace(name, classes.size()).first->second;
    for (const fs::path& image : images) {
      split.files.emplace_back(image, label);
      split.listing += Text(name, "/", image.filename().string(), "\n");
    }
  }
  if (split.files.empty())
    throw Failure(kBadInput, folder.string(),
                  " has no folder of JPEG or PNG files; it needs one for each class");
  return split;
}

bool HasFolders(const fs::path& folder) {
  return std::ranges::any_of(ListFolder(folder),
                             [](const fs::path& entry) { return fs::is_directory(entry); });
}

// Whether it has folders that are not splits.
bool HasOtherFolders(const fs::path& folder) {
  return std::ranges::any_of(ListFolder(folder), [](const fs::path& entry) {
    return fs::is_directory(entry) && SplitOf(entry) == DataSplit::kNone;
  });
}

// Archives often repeat a split's name, as in `seg_train/seg_train/`.
fs::path Unwrapped(const fs::path& split) {
  const std::vector<fs::path> inner = ListFolder(split);
  return inner.size() == 1 && fs::is_directory(inner[0]) && HasFolders(inner[0]) ? inner[0] : split;
}

ImageSet MakeSet(const Split& split, int side, bool augment) {
  const auto files = std::make_shared<decltype(split.files)>(split.files);
  return {std::ssize(*files), [=](std::int64_t index, std::mt19937& random) {
            const Image image = ReadImage((*files)[index].first);
            const Crop crop = augment ? RandomCrop(image, random) : CentreCrop(image);
            const double across = side / crop.width;
            const double down = side / crop.height;
            Example example{.image = Image(side, side), .label = (*files)[index].second};
            Draw(image, {-crop.x * across, -crop.y * down, image.width * across, image.height * down},
                 example.image);
            if (augment && random() % 2 == 0) Mirror(example.image);
            return example;
          }};
}

}  // namespace

std::vector<fs::path> FindImages(const fs::path& folder) {
  std::vector<fs::path> images;
  for (const fs::path& entry : ListFolder(folder)) {
    const std::string extension = Lower(entry.extension().string());
    if (extension == ".jpg" || extension == ".jpeg" || extension == ".png") {
      images.push_back(entry);
    } else if (fs::is_directory(entry)) {
      std::ranges::move(FindImages(entry), std::back_inserter(images));
    }
  }
  return images;
}

ImageData OpenImageFolder(const fs::path& given, int side) {
  fs::path folder = Unwrap(given);
  if (folder != given && !HasFolders(folder)) folder = folder.parent_path();  // It was the only class.
  fs::path training_folder = FindSplitFolder(folder, DataSplit::kTraining);
  fs::path validation_folder = FindSplitFolder(folder, DataSplit::kValidation);
  if (validation_folder.empty()) validation_folder = FindSplitFolder(folder, DataSplit::kTest);
  // A class may be named `train` or `bullet_train` too, but has images and no folders of classes.
  for (fs::path* split : {&training_folder, &validation_folder}) {
    if (!split->empty() && !HasFolders(*split) && HasOtherFolders(folder)) split->clear();
  }
  if (training_folder.empty()) training_folder = validation_folder.empty() ? folder : validation_folder;
  std::map<std::string, std::int64_t> classes;
  const Split training = ListSplit(Unwrapped(training_folder), classes, /*learn=*/true);
  Split validation;
  if (!validation_folder.empty() && validation_folder != training_folder)
    validation = ListSplit(Unwrapped(validation_folder), classes, /*learn=*/false);
  std::vector<std::string> assumptions;
  if (classes.size() == 1)
    assumptions.emplace_back("The images are all of one class, so an accuracy means nothing.");
  if (!validation.files.empty() && SplitOf(validation_folder) == DataSplit::kTest)
    assumptions.push_back(
        Text("There is no validation folder, so ", validation_folder.filename().string(), "/ was used."));
  return {.training = MakeSet(training, side, /*augment=*/true),
          .validation = MakeSet(validation, side, /*augment=*/false),
          .plain = MakeSet(validation.files.empty() ? training : validation, side, /*augment=*/false),
          .classes = std::ssize(classes),
          .identity = Text(training.files.size(), " training and ", validation.files.size(),
                           " validation images in ", classes.size(), " classes (names' ",
                           Fingerprint(training.listing + validation.listing), ")"),
          .assumptions = assumptions};
}

}  // namespace regatta::runner
