#pragma once

#include <optional>
#include <vector>

#include "runner/nn/layers.h"

namespace regatta::runner {

// ResNet-50 v1.5 (He et al., 2015, with a block's stride on its 3×3 convolution), under torchvision's names.
class ResNet50 {
 public:
  static constexpr std::int64_t kClasses = 1000;

  explicit ResNet50(const Scope& scope, std::int64_t classes = kClasses);

  at::Tensor operator()(const at::Tensor& images, Pass pass) const;

 private:
  struct Bottleneck {
    Bottleneck(const Scope& scope, std::int64_t inputs, std::int64_t width, std::int64_t stride);
    at::Tensor operator()(const at::Tensor& x, Pass pass) const;

    NormedConvolution reduce;
    NormedConvolution filter;
    NormedConvolution expand;
    std::optional<NormedConvolution> shortcut;
  };

  NormedConvolution stem_;
  std::vector<Bottleneck> blocks_;
  Linear head_;
};

}  // namespace regatta::runner
