#include <ATen/ATen.h>

#include <numeric>

#include "runner/backends/mode.h"
#include "runner/catalog/catalog.h"
#include "runner/data/tensor_batches.h"
#include "runner/data/text_batches.h"
#include "runner/files/file.h"
#include "runner/harness/failure.h"
#include "runner/loops/inference.h"
#include "runner/models/encoder.h"
#include "runner/nn/checkpoint.h"
#include "runner/text/windows.h"

namespace regatta::runner {
namespace {

// Windows in reading order, each with the words or tokens that it adds.
struct Corpus {
  Tokenizer tokenizer;
  std::vector<Tokens> windows;
  std::vector<double> work;
};

// The middle of an endless document, where each window adds a stride.
Corpus SyntheticCorpus(const Context& context, const EncoderConfig& config) {
  Corpus corpus;
  for (std::int64_t i = 0; i < context.params.Integer("batch"); ++i) {
    corpus.windows.push_back(RandomTokens(context.params.Integer("window"), config));
    corpus.work.push_back(context.params.Number("stride"));
  }
  context.events.Environment("data", "synthetic");
  return corpus;
}

Corpus ReadCorpus(const Context& context) {
  const std::string& file = context.params.Word("data");
  const std::vector<std::string> documents = SplitDocuments(ReadText(file));
  Corpus corpus{.tokenizer = ChooseTokenizer(context)};
  std::string content;
  const std::vector<Tokens> tokens = corpus.tokenizer.encode(documents);
  for (std::size_t i = 0; const std::string& document : documents) {
    const double words = CountWords(document);
    for (Window& window :
         CutIntoWindows(tokens[i++], context.params.Integer("window"), context.params.Integer("stride"))) {
      corpus.windows.push_back(std::move(window.tokens));
      corpus.work.push_back(words * window.share);
    }
    content += document + "\n\n";
  }
  if (corpus.windows.empty()) throw Failure(kBadInput, file, " has no text");
  context.events.Environment("data", Text(std::llround(CountWords(content)), " words in ", documents.size(),
                                          " documents (", Fingerprint(content), ")"));
  return corpus;
}

std::unique_ptr<Workload> SetUpEncoding(const Context& context) {
  const Params& params = context.params;
  if (params.Integer("stride") > params.Integer("window"))
    throw Failure(kBadInput, "a stride beyond the window would skip text");
  const EncoderConfig config = ChooseEncoder(context, params.Integer("window"));
  const bool synthetic = params.Is("data", "synthetic");
  const Corpus corpus = synthetic ? SyntheticCorpus(context, config) : ReadCorpus(context);

  std::vector<Batch> batches;
  const auto batch_size = static_cast<std::size_t>(params.Integer("batch"));
  for (std::size_t first = 0; first < corpus.windows.size(); first += batch_size) {
    const std::size_t count = std::min(batch_size, corpus.windows.size() - first);
    const auto work = std::span(corpus.work).subspan(first, count);
    batches.push_back({.inputs = EncoderInput(std::span(corpus.windows).subspan(first, count),
                                              corpus.tokenizer, config, context.device.torch()),
                       .work = std::accumulate(work.begin(), work.end(), 0.0)});
  }

  Inference inference{.weights = NewWeights(context),
                      .batches = CycleOf(std::move(batches)),
                      .unit = synthetic ? "tokens/s" : ""};
  inference.predict = MakeEncoder(Scope(inference.weights), config);
  LoadWeights(context, inference.weights, HeadNames());
  return MakeInference(context, std::move(inference));
}

CatalogEntry TransformerInferEntry() {
  return {
      {.name = "transformer-infer",
       .summary = "Encodes documents in overlapping windows with a model of the BERT family",
       .parameters = ModelParameters(
           16,
           WithLoadParameters(
               {EncoderParameter(), TokenizerParameter(),
                PathParameter("data", "A UTF-8 file, with blank lines between documents", {"synthetic"}),
                IntegerParameter("window", "Tokens of text in a window, beside its two markers", 128, 1,
                                 8192),
                IntegerParameter("stride", "Tokens from one window's start to the next's", 96, 1, 8192)})),
       .metrics = InferenceMetrics("words/s", "Overlap counts once. On synthetic ids the unit is tokens/s")},
      SetUpEncoding};
}

const Registration kTransformerInfer(TransformerInferEntry);

}  // namespace
}  // namespace regatta::runner
