#include "cli/terminal/progress_view.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "cli/terminal/terminal.h"
#include "core/rentals/budget.h"
#include "present/text/job_view.h"
#include "present/text/rental_view.h"
#include "present/text/task_columns.h"

namespace regatta {
namespace {

constexpr int kBarWidth = 16;

std::string DescribeRun(const v1::Run& run, bool live) {
  const std::string task = fmt::format("{} {}", run.task().workload(), FormatParams(run.task().params()));
  const v1::Progress& progress = run.attempts().rbegin()->progress();
  if (!live) {
    return fmt::format("run {} on {}: {}{}", run.id(), run.machine(), task,
                       progress.phase() == "waiting" ? fmt::format(" (waiting: {})", progress.note()) : "");
  }
  return fmt::format(
      "  {}  {:<8} ▕{}▏ {}{}{}", run.machine(), progress.phase().empty() ? "start" : progress.phase(),
      Bar(progress.fraction(), kBarWidth), progress.note(), progress.note().empty() ? "" : "  ", task);
}

}  // namespace

void ProgressView::Show(const v1::GetJobResponse& state) {
  const v1::Job& job = state.job();
  const bool live = StandardError().is_terminal();
  std::vector<std::string> lines = {live ? fmt::format("Job {}  {}", job.id(), FormatCounts(job.counts()))
                                         : fmt::format("following job {}", job.id())};
  for (const v1::Rental& rental : job.rentals()) {
    const std::string stage = DescribeStage(rental);
    lines.push_back(live ? fmt::format("  {}  {} of {}  {}", rental.machine(), FormatUsd(rental.spend()),
                                       FormatUsd(rental.budget()), stage)
                         : fmt::format("rental {}, {}: {}", rental.id(), rental.machine(), stage));
  }
  for (const v1::Run& run : state.running()) lines.push_back(DescribeRun(run, live));
  if (!job.waiting_for().empty()) {
    lines.push_back(fmt::format("waiting for {}", fmt::join(job.waiting_for(), ", ")));
  }
  Draw(lines);
}

void ProgressView::ShowError(std::string_view message) { Draw({fmt::format("{}; trying again", message)}); }

void ProgressView::Erase() {
  if (StandardError().is_terminal()) Draw({});
}

void ProgressView::Draw(const std::vector<std::string>& lines) {
  const Screen screen = StandardError();
  std::string text;
  if (screen.is_terminal() && !drawn_.empty()) text = fmt::format("\r\x1b[{}A\x1b[J", drawn_.size());
  for (const std::string& line : lines) {
    if (screen.is_terminal()) {
      text +=
          Shorten(Printable(line), screen.columns - 1) + "\n";  // A line that wrapped could not be erased.
    } else if (std::ranges::count(drawn_, line) == 0) {
      text += Printable(line) + "\n";
    }
  }
  fmt::print(stderr, "{}", text);
  drawn_ = lines;
}

}  // namespace regatta
