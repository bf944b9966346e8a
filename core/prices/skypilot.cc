#include "core/prices/skypilot.h"

#include <absl/strings/ascii.h>
#include <absl/strings/strip.h>
#include <fmt/format.h>
#include <re2/re2.h>

#include <optional>
#include <tuple>

#include "core/formats/text/sheet.h"

namespace regatta {
namespace {

// The name in lower case, and how many.
using Accelerators = std::pair<std::string, double>;

struct CatalogueRow {
  Catalogue::Offer offer;
  Accelerators accelerators;
};

// Google's catalogue prices a machine and its GPUs in separate rows, even where they only come together.
// Absent for a type without GPUs. The name is empty for a type whose GPUs are not known here.
std::optional<Accelerators> GpusBuiltInto(const std::string& instance) {
  static const RE2 kCounted(R"((a\d-[a-z]+)-(\d+)g)");
  static const RE2 kGpuFamily(R"([ag]\d+x?-.*)");
  static const std::map<std::string, std::string> kFamilies = {
      {"a2-highgpu", "a100"}, {"a2-megagpu", "a100"},      {"a2-ultragpu", "a100-80gb"},
      {"a3-highgpu", "h100"}, {"a3-megagpu", "h100-mega"}, {"a3-ultragpu", "h200"},
      {"a4-highgpu", "b200"}};
  static const std::map<std::string, double> kL4s = {
      {"g2-standard-4", 1},  {"g2-standard-8", 1},  {"g2-standard-12", 1}, {"g2-standard-16", 1},
      {"g2-standard-32", 1}, {"g2-standard-24", 2}, {"g2-standard-48", 4}, {"g2-standard-96", 8}};
  std::string family;
  if (int count = 0; RE2::FullMatch(instance, kCounted, &family, &count) && kFamilies.contains(family))
    return Accelerators(kFamilies.at(family), count);
  if (kL4s.contains(instance)) return Accelerators("l4", kL4s.at(instance));
  return RE2::FullMatch(instance, kGpuFamily) ? std::optional(Accelerators()) : std::nullopt;
}

// One for each row and plan.
std::vector<CatalogueRow> ReadCatalogueRows(const TextFile& file, const Currency& currency) {
  const std::vector<Sheet::Synonyms> required = {{"instance_type"}, {"price"}};
  const std::vector<Sheet::Synonyms> optional = {
      {"spot_price"}, {"accelerator_name"}, {"accelerator_count"}, {"region"}, {"availability_zone"}};
  Sheet sheet(file, required, optional, /*longest_cell=*/16 << 10);  // For the column GpuInfo.
  std::vector<CatalogueRow> rows;
  sheet.ForEachRow([&] {
    for (const auto& [plan, column] : {std::pair("on-demand", "price"), std::pair("spot", "spot_price")}) {
      const std::optional<double> price = sheet.Dollars(sheet.Find(column), currency);
      if (!price) continue;
      rows.push_back({.offer = {.instance = sheet.Text(sheet.Find("instance_type")),
                                .plan = plan,
                                .region = sheet.Text(sheet.Find("region")),
                                .zone = sheet.Text(sheet.Find("availability_zone")),
                                .usd_per_hour = *price},
                      .accelerators = {absl::AsciiStrToLower(sheet.Text(sheet.Find("accelerator_name"))),
                                       sheet.Number(sheet.Find("accelerator_count")).value_or(0)}});
    }
  });
  return rows;
}

}  // namespace

bool IsSkyPilotCatalogue(const TextFile& file) {
  static const RE2 kHeading(R"((?i)\b(accelerator[ _-]?name|spot[ _-]?price)\b)");
  static const RE2 kInstanceType(R"((?i)\binstance[ _-]?type\b)");
  const std::string_view head = std::string_view(file.text).substr(0, 4096);
  return RE2::PartialMatch(head, kHeading) && RE2::PartialMatch(head, kInstanceType);
}

ImportedPrices ReadSkyPilotCatalogue(const TextFile& file, const PriceImportOptions& options) {
  const std::vector<CatalogueRow> rows = ReadCatalogueRows(file, options.currency);
  std::map<std::tuple<Accelerators, std::string, std::string, std::string>, double> separate_gpus;
  for (const auto& [offer, accelerators] : rows) {
    if (offer.instance.empty() && offer.usd_per_hour > 0)
      separate_gpus[{accelerators, offer.plan, offer.region, offer.zone}] = offer.usd_per_hour;
  }
  Catalogue catalogue("SkyPilot's catalogue", options);
  if (!separate_gpus.empty())
    catalogue.Note(
        "This catalogue prices GPUs apart. They were added to the types that always have them, and a type "
        "whose "
        "GPUs have no price was left out. The price of any other type, such as an n1, is without GPUs.");
  for (auto [offer, accelerators] : rows) {
    if (offer.instance.empty() && accelerators.first.starts_with("tpu-")) {
      offer.instance = absl::StripPrefix(accelerators.first, "tpu-");
    } else if (const std::optional<Accelerators> gpus = GpusBuiltInto(offer.instance);
               gpus && !separate_gpus.empty() && accelerators.first.empty()) {
      const auto price = separate_gpus.find({*gpus, offer.plan, offer.region, offer.zone});
      if (price == separate_gpus.end()) continue;
      offer.usd_per_hour += price->second;
      offer.terms = fmt::format("with {} × {}", gpus->second, absl::AsciiStrToUpper(gpus->first));
    }
    if (!offer.instance.empty()) catalogue.Add(offer);
  }
  return catalogue.Finish();
}

}  // namespace regatta
