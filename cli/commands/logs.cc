#include "cli/commands/support/command.h"
#include "cli/commands/support/follow.h"
#include "cli/terminal/terminal.h"
#include "present/json/json.h"
#include "present/text/task_columns.h"

namespace regatta {
namespace {

// Reads what is new in a job's logs, and either prints it at once or gathers it for one document.
class LogReader {
 public:
  LogReader(Client& client, JobId job, bool gather) : client_(client), job_(job), gather_(gather) {}

  void ReadNew() {
    for (const v1::Run& run : client_.ListRuns(job_)) {
      for (const v1::Attempt& attempt : run.attempts()) {
        const Logs::key_type key = {{run.id()}, attempt.number()};
        if (attempt.log_size() <= offsets_[key]) continue;
        const std::string bytes = client_.ReadLog({run.id()}, attempt.number(), offsets_[key]);
        offsets_[key] += std::ssize(bytes);
        if (gather_) {
          gathered_[key].machine = attempt.machine();
          gathered_[key].bytes += bytes;
        } else {
          if (std::exchange(last_printed_, key) != key) PrintHeading(run, attempt);
          Print(StandardOutput().is_terminal() ? Printable(bytes, "\n\r\t") : bytes);
          mid_line_ = !bytes.ends_with('\n');
        }
      }
    }
  }

  const Logs& gathered() const { return gathered_; }

 private:
  void PrintHeading(const v1::Run& run, const v1::Attempt& attempt) const {
    const std::string heading =
        fmt::format("==> run {}, attempt {}, on {}: {} {}", run.id(), attempt.number(), attempt.machine(),
                    run.task().workload(), FormatParams(run.task().params()));
    Print(fmt::format("{}{}\n", mid_line_ ? "\n" : "", StandardOutput().Paint(heading, Tone::kStrong)));
  }

  Client& client_;
  JobId job_;
  bool gather_;
  std::map<Logs::key_type, std::int64_t> offsets_;
  Logs gathered_;
  Logs::key_type last_printed_;
  bool mid_line_ = false;
};

Action DeclareLogs(CLI::App& command) {
  command.description("Print what a job's runs wrote");
  command.footer("Examples:\n  regatta logs 17\n  regatta logs -f 17");
  const auto argument = AddJobArgument(command);
  const auto follow = std::make_shared<bool>(false);
  command.add_flag("-f,--follow", *follow, "Keep printing until the job is over");

  return [argument, follow](const Globals& globals) {
    Client client = globals.Connect();
    const JobId job = argument(client);
    if (client.GetJob(job).job().has_raw_data_pruned_at()) PrintMessage("This job's logs have been pruned.");
    LogReader reader(client, job, globals.json);
    reader.ReadNew();
    if (*follow) {
      Poll([&] {
        // Asked first, so that the last output of a job that has just ended is still read.
        const bool over = IsOver(client.GetJob(job).job());
        reader.ReadNew();
        return over;
      });
    }
    if (globals.json) Print(LogsJson(job, reader.gathered()));
    return 0;
  };
}

const Registration<Command> kLogsCommand({.name = "logs",
                                          .order = {CommandGroup::kJobs, 50},
                                          .declare = DeclareLogs});

}  // namespace
}  // namespace regatta
