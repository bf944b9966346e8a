#include "present/sheets/check_report.h"

#include <absl/strings/str_replace.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <pugixml.hpp>

#include <algorithm>
#include <sstream>

#include "base/printable.h"
#include "core/metrics/quantity.h"
#include "core/types/annotations.h"
#include "core/types/params.h"
#include "present/json/json_parts.h"
#include "present/sheets/grid.h"
#include "present/text/history_view.h"
#include "present/text/table.h"

namespace regatta {
namespace {

constexpr std::array kCheckHeadings = {"verdict",  "machine", "workload", "params", "metric", "value",
                                       "baseline", "change",  "noise",    "jobs",   "remark"};

std::string FormatLoss(const v1::PointCheck& point) {
  if (!point.has_loss()) return "";
  const double percent = 100 * std::abs(point.loss());
  if (percent < 0.05) return "none";
  return fmt::format("{} {}", percent < 10'000 ? fmt::format("{:.1f}%", percent) : "far",
                     point.loss() > 0 ? "worse" : "better");
}

// In the order of kCheckHeadings.
std::array<std::string, kCheckHeadings.size()> CheckCells(const v1::PointCheck& check) {
  const v1::MeasuredPoint& point = check.point();
  return {check.verdict(),
          point.machine() + (point.device().empty() ? "" : " " + point.device()),
          point.workload(),
          FormatParams(point.params()),
          check.metric(),
          check.has_value() ? FormatQuantity(check.value(), check.unit()) : "",
          check.has_baseline() ? FormatQuantity(check.baseline(), check.unit()) : "",
          FormatLoss(check),
          check.has_noise() ? fmt::format("{:.1f}%", 100 * check.noise()) : "",
          check.baseline_jobs() > 0 ? std::to_string(check.baseline_jobs()) : "",
          check.detail()};
}

bool IsNumberColumn(std::size_t column) { return column >= 5 && column <= 9; }

bool IsJudged(const v1::PointCheck& point) {
  return point.verdict() == check_verdict::kOk || point.verdict() == check_verdict::kFaster;
}

// Those that fail come first, and then those that could not be judged.
std::vector<const v1::PointCheck*> ByUrgency(const CheckReport& report) {
  std::vector<const v1::PointCheck*> points;
  points.reserve(report.points.size());
  for (const v1::PointCheck& point : report.points) points.push_back(&point);
  std::ranges::stable_sort(points, {}, [&](const v1::PointCheck* point) {
    return std::pair(!FailsGate(*point, report.rules), IsJudged(*point));
  });
  return points;
}

std::string CheckTitle(const v1::CheckJobRequest& request) {
  return fmt::format("Job {} against {}", request.job_id(), FormatParams(request.against()));
}

std::string CheckSentence(const v1::PointCheck& point) {
  std::string text = point.verdict();
  if (point.has_loss()) {
    text += fmt::format(": {} against {}; change: {}", FormatQuantity(point.value(), point.unit()),
                        FormatQuantity(point.baseline(), point.unit()), FormatLoss(point));
  }
  return Printable(point.detail().empty() ? text : text + "; " + point.detail());
}

// The element that says how a JUnit test case ended. Null if it passed.
const char* JunitOutcome(const v1::PointCheck& point, const CheckReport& report) {
  if (FailsGate(point, report.rules)) return "failure";
  if (point.verdict() == check_verdict::kNoBaseline && !report.rules.allow_no_baseline) return "error";
  return IsJudged(point) ? nullptr : "skipped";
}

}  // namespace

std::string CheckReport::Conclusion() const {
  const std::string limit = fmt::format("{:g}%", 100 * request.allowed_loss());
  std::vector<std::string> parts;
  for (const auto& [verdict, words] :
       {std::pair(check_verdict::kSlower, "slower by more than " + limit),
        {check_verdict::kNoResult, "without a result"},
        {check_verdict::kNoBaseline, "with no baseline"},
        {check_verdict::kInconclusive, "too noisy to rule out a loss of " + limit},
        {check_verdict::kSkipped, "skipped"},
        {check_verdict::kOk, "within " + limit},
        {check_verdict::kFaster, "faster"}}) {
    if (const auto count = std::ranges::count(points, verdict, &v1::PointCheck::verdict); count > 0)
      parts.push_back(fmt::format("{} {}", count, words));
  }
  const char* word = "FAILED";
  if (ExitStatus() == 2) word = "NO BASELINE";
  if (ExitStatus() == 0) {
    const auto is_settled = [](const v1::PointCheck& each) {
      return IsJudged(each) || each.verdict() == check_verdict::kSkipped;
    };
    word = std::ranges::all_of(points, is_settled) ? "PASSED" : "NOT DECIDED";
  }
  return fmt::format("{}: of {}, {}.{}", word, Count(points.size(), "measurement"), fmt::join(parts, ", "),
                     ExitStatus() == 2
                         ? " Run the same points on the same machine with the baseline's tags, or "
                           "let this pass with --allow-no-baseline."
                         : "");
}

std::string CheckReport::ToTable(const Screen& screen) const {
  Table table;
  for (const v1::PointCheck* point : ByUrgency(*this)) {
    const Tone unless_failed = IsJudged(*point) ? Tone::kGood : Tone::kWarning;
    const Tone tone = FailsGate(*point, rules) ? Tone::kBad : unless_failed;
    const auto cells = CheckCells(*point);
    table.StartRow();
    for (std::size_t i = 0; i < cells.size(); ++i) {
      table.Set(
          kCheckHeadings.at(i),
          {Shorten(Printable(cells.at(i)), i + 1 < cells.size() ? 70 : 200), i == 0 ? tone : Tone::kPlain},
          IsNumberColumn(i) ? Table::Align::kRight : Table::Align::kLeft);
    }
  }
  return fmt::format("{}\n\n{}\n{}\n{}", screen.Paint(CheckTitle(request), Tone::kStrong),
                     table.Render(screen, 2),
                     screen.Paint(Conclusion(), ExitStatus() == 0 ? Tone::kPlain : Tone::kBad),
                     url.empty() ? "" : screen.Paint("Link: " + url) + "\n");
}

std::string CheckReport::ToMarkdownComment() const {
  constexpr std::size_t kMostRows = 100;  // GitHub takes 65,536 characters in a comment.
  Grid grid(1);
  for (const char* heading : kCheckHeadings) grid[0].push_back({heading});
  for (const v1::PointCheck* point : ByUrgency(*this)) {
    if (grid.size() > kMostRows) break;
    std::vector<GridCell>& row = grid.emplace_back();
    for (const std::string& cell : CheckCells(*point)) row.push_back({Shorten(Printable(cell), 120)});
  }
  const std::string text = fmt::format(
      "### Regatta: {}\n\n{}\n\n{}{}", EscapeMarkdown(CheckTitle(request)), Conclusion(), ToMarkdown(grid),
      points.size() > kMostRows ? fmt::format("\nAnd {} more.\n", points.size() - kMostRows) : "");
  // In a pull request, `@name` would notify somebody. A space of no width keeps it text.
  return absl::StrReplaceAll(text, {{"@", "@&#8203;"}, {"_", "\\_"}, {"~", "\\~"}, {"$", "\\$"}}) +
         (url.empty() ? "" : fmt::format("\n[The job's page]({})\n", url));
}

std::string CheckReport::ToJunit() const {
  pugi::xml_document document;
  pugi::xml_node suite = document.append_child("testsuites").append_child("testsuite");
  suite.append_attribute("name") = Printable(CheckTitle(request)).c_str();
  suite.append_attribute("tests") = points.size();
  if (!url.empty()) {
    pugi::xml_node link = suite.append_child("properties").append_child("property");
    link.append_attribute("name") = "url";
    link.append_attribute("value") = Printable(url).c_str();
  }
  std::map<std::string, int> counts;
  for (const v1::PointCheck& point : points) {
    pugi::xml_node test = suite.append_child("testcase");
    test.append_attribute("classname") = Printable("regatta." + point.point().workload()).c_str();
    test.append_attribute("name") =
        Printable(fmt::format("{}: {}", DescribePoint(point.point()), point.metric())).c_str();
    if (const char* outcome = JunitOutcome(point, *this)) {
      ++counts[outcome];
      test.append_child(outcome).append_attribute("message") = CheckSentence(point).c_str();
    }
    test.append_child("system-out").text() = CheckSentence(point).c_str();
  }
  suite.append_attribute("failures") = counts["failure"];
  suite.append_attribute("errors") = counts["error"];
  suite.append_attribute("skipped") = counts["skipped"];
  std::ostringstream text;
  document.save(text, "  ");
  return text.str();
}

std::string CheckReport::ToJson() const {
  const auto point_json = [](const v1::PointCheck& check) {
    Json json = MeasuredPointJson(check.point());
    json.update({{"metric", If(!check.metric().empty(), check.metric())},
                 {"unit", check.unit()},
                 {"verdict", check.verdict()},
                 {"value", If(check.has_value(), check.value())},
                 {"baseline", If(check.has_baseline(), check.baseline())},
                 {"loss", If(check.has_loss(), check.loss())},
                 {"noise", If(check.has_noise(), check.noise())},
                 {"baseline_jobs", check.baseline_jobs()},
                 {"detail", If(!check.detail().empty(), check.detail())}});
    return json;
  };
  return Dump({{"job", IdJson(request.job_id())},
               {"against", Object(request.against())},
               {"allowed_loss", request.allowed_loss()},
               {"gate_tripped", ExitStatus() != 0},
               {"conclusion", Conclusion()},
               {"url", If(!url.empty(), url)},
               {"points", Array(points, point_json)}});
}

}  // namespace regatta
