#include "runner/nn/onednn.h"

#include <ATen/Context.h>
#include <ATen/core/dispatch/Dispatcher.h>

namespace regatta::runner {

std::optional<bool> OneDnnComputes(at::ScalarType type) {
  if (!at::hasMKLDNN()) return std::nullopt;
  return type == at::kFloat ||
         CallOneDnn(type == at::kHalf ? "_is_mkldnn_fp16_supported" : "_is_mkldnn_bf16_supported", {})
             .toBool();
}

c10::IValue CallOneDnn(const std::string& name, std::vector<c10::IValue> arguments) {
  const std::size_t dot = name.find('.');
  const std::string overload = dot == std::string::npos ? "" : name.substr(dot + 1);
  c10::Dispatcher::singleton()
      .findSchemaOrThrow(("mkldnn::" + name.substr(0, dot)).c_str(), overload.c_str())
      .callBoxed(arguments);
  return arguments.at(0);
}

}  // namespace regatta::runner
