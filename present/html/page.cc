#include "present/html/page.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>
#include <absl/time/clock.h>

#include <algorithm>
#include <array>

#include "base/digest.h"
#include "present/json/json_parts.h"

namespace regatta {
namespace {

std::string_view Asset(std::string_view name, std::span<const EmbeddedFile> files = ReportAssets()) {
  return std::ranges::find(files, name, &EmbeddedFile::name)->text;
}

std::string SharedScript() {
  return absl::StrCat("\"use strict\";\n", Asset("parts"), Asset("charts"), Asset("sections"));
}

std::string SiteScript() {
  std::string script = SharedScript();
  for (const char* name :
       {"controls", "fleet", "jobs", "job", "compare", "history", "findings", "advice", "start"})
    script += Asset(name, SiteAssets());
  return script;
}

SiteFile MakeSiteFile(std::string_view name, const char* type, std::string_view text) {
  return {
      .path = absl::StrCat("/assets/", Sha256(text).substr(0, 16), "/", name), .type = type, .text = text};
}

// The style, the script and the chart library.
const std::array<SiteFile, 3>& SiteFiles() {
  static const std::string kStyle = absl::StrCat(Asset("style"), Asset("layout", SiteAssets()));
  static const std::string kScript = SiteScript();
  static const std::array kFiles = {MakeSiteFile("site.css", "text/css", kStyle),
                                    MakeSiteFile("site.js", "text/javascript", kScript),
                                    MakeSiteFile("plotly.js", "text/javascript", ChartLibrary()[0].text)};
  return kFiles;
}

}  // namespace

PageData::PageData() {
  AddText("version", REGATTA_VERSION);
  AddText("made", absl::FormatTime("%Y-%m-%d %H:%M UTC", absl::Now(), absl::UTCTimeZone()));
}

void PageData::AddText(std::string_view name, std::string_view text) { AddJson(name, Dump(text)); }

void PageData::AddJson(std::string_view name, std::string_view json) {
  absl::StrAppend(&members_, members_.empty() ? "\"" : ",\"", name, "\":", json);
}

std::string PageData::ToJson() const {
  return absl::StrCat("{", absl::StrReplaceAll(members_, {{"<", "\\u003c"}}), "}");
}

std::string RenderReportFile(const PageData& data) {
  return absl::StrReplaceAll(Asset("page"), {{"/*STYLE*/", Asset("style")},
                                             {"/*DATA*/", data.ToJson()},
                                             {"/*LIBRARY*/", ChartLibrary()[0].text},
                                             {"/*SCRIPT*/", absl::StrCat(SharedScript(), Asset("report"))}});
}

std::string RenderPage(const PageData& data) {
  const auto& [style, script, library] = SiteFiles();
  return absl::StrReplaceAll(Asset("page", SiteAssets()), {{"/*STYLE*/", style.path},
                                                           {"/*DATA*/", data.ToJson()},
                                                           {"/*LIBRARY*/", library.path},
                                                           {"/*SCRIPT*/", script.path}});
}

const SiteFile* FindSiteFile(std::string_view path) {
  for (const SiteFile& file : SiteFiles()) {
    if (file.path == path) return &file;
  }
  return nullptr;
}

}  // namespace regatta
