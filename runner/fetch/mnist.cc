#include "runner/fetch/mnist.h"

#include <algorithm>
#include <array>

#include "runner/fetch/download.h"
#include "runner/harness/failure.h"

namespace regatta::runner {
namespace {

constexpr std::array kFiles = {"train-images-idx3-ubyte.gz", "train-labels-idx1-ubyte.gz",
                               "t10k-images-idx3-ubyte.gz", "t10k-labels-idx1-ubyte.gz"};

struct Source {
  std::string_view name;
  const char* url;
  std::array<const char*, kFiles.size()> sha256;  // Of the content, since mirrors compress it differently.
};

constexpr std::array<Source, 2> kSources = {{
    // LeCun, Cortes and Burges.
    {"mnist",
     "https://storage.googleapis.com/cvdf-datasets/mnist",
     {"ba891046e6505d7aadcbbe25680a0738ad16aec93bde7f9b65e87a2fc25776db",
      "65a50cbbf4e906d70832878ad85ccda5333a97f0f4c3dd2ef09a8a9eef7101c5",
      "0fa7898d509279e482958e8ce81c8e77db3f2f8254e26661ceb7762c4d494ce7",
      "ff7bcfd416de33731a308c3f266cc351222c34898ecbeaf847f06e48f7ec33f2"}},
    // Xiao, Rasul and Vollgraf, at Zalando Research.
    {"fashion-mnist",
     "https://storage.googleapis.com/tensorflow/tf-keras-datasets",
     {"c59f468a2f672dc815687fe0f83887768d799fd8a3f3276145d20f83aa44d888",
      "bad3541b69d912435c50bb6ba87bec294ff4f6a2e1246121d8633921760443d9",
      "5b4141f0afbad91edebe8549f8fcffe087ea10ca49f1dbef5c9a5cd8815ce37b",
      "0402a96d92fd2663957122ceb108a494c5af83dab82d92729df917d7dec38c34"}},
}};

}  // namespace

std::filesystem::path FindMnist(const std::string& data, const std::filesystem::path& cache, Events& events) {
  const auto* const source = std::ranges::find(kSources, data, &Source::name);
  if (source == kSources.end()) return data;
  const char* mirror = std::getenv("MNIST_MIRROR");
  const std::string base = mirror != nullptr ? Text(mirror, "/", data) : source->url;
  std::filesystem::path folder = cache / "data" / data;
  for (std::size_t i = 0; i < kFiles.size(); ++i) {
    const Download download{.url = Text(base, "/", kFiles.at(i)),
                            .file = folder / kFiles.at(i),
                            .verify = [&](const std::filesystem::path& file) {
                              return Sha256(file, /*unzip=*/true) == source->sha256.at(i);
                            }};
    if (!Fetch(download, events)) throw Failure("download", "there is nothing at ", download.url);
  }
  return folder;
}

}  // namespace regatta::runner
