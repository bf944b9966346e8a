#include "core/prices/price_file.h"

#include <re2/re2.h>

#include "base/error.h"
#include "core/prices/aws.h"
#include "core/prices/price_sheet.h"
#include "core/prices/skypilot.h"

namespace regatta {

ImportedPrices ReadPriceFile(const TextFile& file, const PriceImportOptions& options) {
  static const RE2 kJson(R"(\A\s*(\{|\[\s*[{"\]]))", RE2::Latin1);
  if (RE2::PartialMatch(file.text, kJson)) return ReadAwsPrices(file, options);
  if (IsSkyPilotCatalogue(file)) return ReadSkyPilotCatalogue(file, options);
  if (!options.region.empty())
    throw Invalid("--region is for a cloud's catalogue, and {} is a plain table", file.name);
  return {.prices = ReadPriceSheet(file, options.currency)};
}

}  // namespace regatta
