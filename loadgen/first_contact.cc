#include "loadgen/first_contact.h"

#include <thread>

#include "base/durations.h"
#include "base/error.h"

namespace regatta::loadgen {
namespace {

constexpr std::chrono::milliseconds kPollInterval{50};
constexpr int kTries = 3;
constexpr std::int64_t kFewWords = 8;
constexpr std::int64_t kMoreWords = 40;

// Decides whether a request that failed is sent again.
class Retries {
 public:
  Retries(const Options& options, const CompletionClient& client, ServerProcess* process)
      : options_(options), client_(client), process_(process) {}

  // Returns when it is time for the next try, or throws.
  void Await(const Fault& fault, int status, std::string_view request) {
    const bool may_be_loading =
        fault.kind == Fault::Kind::kConnection || fault.kind == Fault::Kind::kOverload;
    const bool is_refused = fault.kind == Fault::Kind::kHttp && status < 500;
    const bool is_starting = process_ != nullptr && may_be_loading;
    if (!is_starting && (is_refused || fault.kind == Fault::Kind::kTimeout || ++failures_ == kTries))
      throw Failed("{} failed: {}{}", request, client_.Quote(fault.message), Advice(status));
    std::this_thread::sleep_for(kPollInterval);
    if (process_ == nullptr) return;
    if (Clock::now() - start_ > options_.startup_timeout) {
      throw Failed("the server was not ready on its {{port}} after {} ({}); startup_timeout allows longer",
                   FormatDuration(options_.startup_timeout), client_.Quote(fault.message));
    }
    process_->RequireRunning(
        "before it was ready; it starts in an empty folder, so its files need absolute "
        "paths or --upload");
  }

 private:
  std::string Advice(int status) const {
    if (status == 404) return "; check the url, the model and the api";
    if ((status != 401 && status != 403) || process_ != nullptr) return "";
    return options_.key_file.empty() ? "; give the agent a key with --endpoint-key"
                                     : "; check the agent's key";
  }

  const Options& options_;
  const CompletionClient& client_;
  ServerProcess* process_;
  Clock::time_point start_ = Clock::now();
  int failures_ = 0;
};

void ChooseModel(CompletionClient& client, Retries retries, ServerFacts& facts) {
  for (;;) {
    const CompletionClient::Models models = client.ListModels();
    if (models.fault) {
      retries.Await(*models.fault, models.status,
                    models.status == 0 ? "reaching the server"
                                       : "no model was named, and asking the server for its models");
      continue;
    }
    if (models.names.empty()) throw Invalid("the server lists no model; name one with model=NAME");
    facts.model = models.names[0];
    facts.lists_several_models = models.names.size() > 1;
    return;
  }
}

Completion CompleteWithRetries(CompletionClient& client, const Prompt& prompt, Retries retries) {
  for (;;) {
    Completion completion = client.Complete(prompt);
    if (!completion.fault) return completion;
    retries.Await(*completion.fault, completion.status, "a first small request");
  }
}

}  // namespace

ServerFacts MakeFirstContact(const Options& options, CompletionClient& client, PromptSource& prompts,
                             ServerProcess* process) {
  const Retries retries(options, client, process);
  ServerFacts facts{.model = options.model};
  if (facts.model.empty()) ChooseModel(client, retries, facts);
  client.SetModel(facts.model);

  const Completion few = CompleteWithRetries(client, prompts.OfWords(kFewWords, 2), retries);
  facts.ready_at = Clock::now();
  const Completion more = CompleteWithRetries(client, prompts.OfWords(kMoreWords, 2), retries);
  facts.counts_tokens = more.output_tokens || more.prompt_tokens;
  if (!few.prompt_tokens || !more.prompt_tokens || *more.prompt_tokens <= *few.prompt_tokens) return facts;
  facts.scale.per_word =
      static_cast<double>(*more.prompt_tokens - *few.prompt_tokens) / (kMoreWords - kFewWords);
  facts.scale.overhead =
      std::max(static_cast<double>(*few.prompt_tokens) - (kFewWords * facts.scale.per_word), 0.0);
  return facts;
}

}  // namespace regatta::loadgen
