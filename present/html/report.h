#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/embedded_file.h"
#include "present/json/json.h"
#include "regatta/v1/comparison.pb.h"
#include "regatta/v1/run.pb.h"

namespace regatta {

// The files of assets/, and Plotly's script.
std::span<const EmbeddedFile> ReportAssets();
std::span<const EmbeddedFile> ChartLibrary();

// One page that needs no network. Its script draws from the same JSON that `compare` and `show` print.
std::string RenderReport(const std::string& title, const v1::Comparison& comparison,
                         std::span<const v1::Run> runs, const RawData& raw_data);

}  // namespace regatta
