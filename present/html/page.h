#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "base/embedded_file.h"

namespace regatta {

// The files of assets/ and of site/, and Plotly's script.
std::span<const EmbeddedFile> ReportAssets();
std::span<const EmbeddedFile> SiteAssets();
std::span<const EmbeddedFile> ChartLibrary();

// The JSON object from which a page's script draws it.
class PageData {
 public:
  // It starts with Regatta's `version`, and the time at which it was `made`.
  PageData();

  void AddText(std::string_view name, std::string_view text);
  void AddNumber(std::string_view name, std::int64_t number) { AddJson(name, std::to_string(number)); }
  void AddJson(std::string_view name, std::string_view json);

  // It has no `<`, so no text in it can end the element that holds it.
  std::string ToJson() const;

 private:
  std::string members_;
};

// A report as one file that needs no network.
std::string RenderReportFile(const PageData& data);

// One of the server's pages. It refers to the files of FindSiteFile.
std::string RenderPage(const PageData& data);

struct SiteFile {
  std::string path;  // It changes with the content, so browsers may keep the file for ever.
  const char* type;
  std::string_view text;
};

// Null if the pages have no such file.
const SiteFile* FindSiteFile(std::string_view path);

}  // namespace regatta
