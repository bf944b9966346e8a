#pragma once

#include "core/prices/catalogue.h"

namespace regatta {

bool IsSkyPilotCatalogue(const TextFile& file);

// Reads a cloud's vms.csv, for its on-demand and spot prices.
ImportedPrices ReadSkyPilotCatalogue(const TextFile& file, const PriceImportOptions& options);

}  // namespace regatta
