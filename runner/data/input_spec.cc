#include "runner/data/input_spec.h"

#include <ATen/ATen.h>

#include <map>
#include <regex>
#include <sstream>

#include "runner/files/file.h"
#include "runner/harness/failure.h"

namespace regatta::runner {
namespace {

const std::map<std::string, at::ScalarType>& InputTypes() {
  static const std::map<std::string, at::ScalarType> kTypes = {
      {"f64", at::kDouble},  {"f32", at::kFloat},  {"f16", at::kHalf},  {"bf16", at::kBFloat16},
      {"fp64", at::kDouble}, {"fp32", at::kFloat}, {"fp16", at::kHalf}, {"i64", at::kLong},
      {"i32", at::kInt},     {"u8", at::kByte},    {"bool", at::kBool}};
  return kTypes;
}

at::Tensor RandomInput(const std::string& text) {
  static const std::regex kForm(R"((\w+):([1-9]\d{0,8}(?:x[1-9]\d{0,8})*)(?::([1-9]\d{0,8}))?)");
  std::smatch parts;
  if (!std::regex_match(text, parts, kForm) || !InputTypes().contains(parts[1])) {
    throw Failure(kBadInput, "bad input '", text,
                  "'; write it like f32:64x512, with f64, f32, f16, bf16, i64, i32, u8 or bool");
  }
  std::vector<std::int64_t> shape;
  std::istringstream extents(parts[2]);
  for (std::string extent; std::getline(extents, extent, 'x');) shape.push_back(std::stoll(extent));
  const at::ScalarType type = InputTypes().at(parts[1]);
  if (type == at::kBool) return at::ones(shape, type);
  return at::isFloatingType(type) ? at::randn(shape).to(type)
                                  : at::randint(parts[3].matched ? std::stoll(parts[3]) : 2, shape, type);
}

}  // namespace

std::vector<at::Tensor> RandomInputs(const std::string& text) {
  std::vector<at::Tensor> inputs;
  std::istringstream parts(Lower(text));
  for (std::string part; std::getline(parts, part, '+');) inputs.push_back(RandomInput(part));
  if (inputs.empty()) RandomInput(text);  // Throws.
  return inputs;
}

std::string DescribeInputs(const std::vector<at::Tensor>& inputs) {
  std::string text;
  for (const at::Tensor& input : inputs) {
    const auto type = std::ranges::find_if(
        InputTypes(), [&](const auto& each) { return each.second == input.scalar_type(); });
    text += Text(text.empty() ? "" : "+",
                 type != InputTypes().end() ? type->first : c10::toString(input.scalar_type()));
    for (std::int64_t axis = 0; axis < input.dim(); ++axis)
      text += Text(axis == 0 ? ":" : "x", input.size(axis));
  }
  return text;
}

}  // namespace regatta::runner
