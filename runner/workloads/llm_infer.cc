#include <ATen/ATen.h>

#include "runner/backends/precision.h"
#include "runner/data/language_model.h"
#include "runner/devices/host_memory.h"
#include "runner/devices/room.h"
#include "runner/harness/failure.h"
#include "runner/loops/generator.h"

namespace regatta::runner {
namespace {

// The same at every point, so that perplexities can be compared.
constexpr std::int64_t kPerplexityLength = 512;
constexpr std::int64_t kPerplexitySequences = 16;

DecoderOptions InferenceOptions(const Context& context) {
  const c10::Device device = context.device.torch();
  if (context.strategy.graph && !device.is_cuda())
    throw Failure(kUnsupported, "only CUDA has a graph that can write to the cache; use another mode");
  const DecoderOptions options{.device = device,
                               .type = ApplyPrecision(context),
                               .quant = QuantNamed(context.params.Word("quant")),
                               .kernels = context.strategy.kernels ? UsableKernels().front() : nullptr,
                               .traced = context.strategy.compiled};
  if (options.kernels) {
    const bool in_bf16 = options.kernels->multiplies_in_bf16 && options.type == at::kBFloat16;
    context.events.Environment("products", in_bf16 ? "bf16" : "fp32");
  }
  if (options.quant == Quant::kInt8 && WidensInt8(device) && !options.traced && !context.device.defers()) {
    context.events.Flag("emulated-precision",
                        "the int8 weights are widened before each product, which is slow",
                        "Use mode=compiled or quant=int4 here.");
  }
  return options;
}

// A step decodes one token for each sequence. After a request's last step the next begins the output again,
// from the prompt that is still in the cache.
class LlmInference final : public Workload, private Generation {
 public:
  explicit LlmInference(const Context& context)
      : context_(context),
        batch_(context.params.Integer("batch")),
        prompt_(context.params.Integer("prompt")),
        end_(prompt_ + context.params.Integer("output") - 1),
        options_(InferenceOptions(context)),
        config_(ChooseDecoder(context, end_)) {
    RequireRoomToGenerate();
    if (context.params.Has("data")) {
      if (!context.params.Has("weights"))
        throw Failure(
            kBadInput,
            "data is for perplexity, which needs real weights, as in weights=HuggingFaceTB/SmolLM2-135M");
      text_ = ReadSequences(context, config_, std::min(kPerplexityLength, config_.positions),
                            kPerplexitySequences);
      NoteShortText();
    }
    decoder_ =
        std::make_unique<Decoder>(config_, OpenDecoderWeights(context, config_, options_.type), options_);
    decoder_->ReservePositions(std::max(end_, kPerplexityLength));
    ReleaseKeptHostMemory();
    generator_ = std::make_unique<Generator>(context, *decoder_, batch_, end_);
    prompts_ = at::randint(config_.vocabulary, {batch_, prompt_}, at::kLong).to(options_.device);
    context.events.Metric("parameters", config_.Parameters(), "count");
    context.events.Metric("weight_memory", BytesOfWeights(config_, options_.quant, options_.type), "bytes");
    context.events.Metric("cache_memory", CacheBytes(end_), "bytes");
    generator_->Prefill(prompts_);
  }

  Work Step() override {
    if (generator_->position() == end_) generator_->ContinueFrom(generator_->tokens(), prompt_);
    generator_->Decode();
    return {.amount = static_cast<double>(batch_),
            .bytes =
                BytesReadInAStep(config_, options_.quant, options_.type) + CacheBytes(generator_->position()),
            .samples = batch_};
  }

  // A token must get the same logits from the cache as when it ends a prompt.
  void Check() override {
    if (!std::ranges::all_of(SomeLogits(), [](double logit) { return std::isfinite(logit); }))
      throw Failure(kWrongOutput, "the model's logits are not finite",
                    options_.type == at::kHalf ? "; try dtype=bf16" : "");
    const std::vector<double> decoded = DecodeLastOf(CheckedIds());
    generator_->Prefill(CheckedIds());
    const at::Tensor expected = at::tensor(SomeLogits());
    const auto error = ((at::tensor(decoded) - expected).norm() / expected.norm()).item<double>();
    if (std::isnan(error) || error > Tolerance())
      throw Failure(kWrongOutput, "logits from the cache are ", error,
                    " of their size away from a prefill's");
    if (text_.defined()) context_.events.Metric("perplexity", Perplexity(*decoder_, text_, context_), "");
  }

  std::vector<Output> FirstStepOutputs() override {
    constexpr std::size_t kMostValues = 4096;
    std::vector<double> logits = DecodeLastOf(CheckedIds());
    logits.resize(std::min(logits.size(), kMostValues));
    return {{"logits", logits, Tolerance()}};
  }

  Generation* generation() override { return this; }

 private:
  std::int64_t steps_per_request() const override { return end_ - prompt_; }

  Work Prefill() override {
    generator_->Prefill(prompts_);
    return {.amount = static_cast<double>(batch_ * prompt_),
            .flop = static_cast<double>(batch_) * config_.PrefillFlop(prompt_),
            .samples = batch_};
  }

  void NoteShortText() const {
    const std::int64_t scored = text_.size(0) * (text_.size(1) - (text_.size(1) / 2) - 1);
    if (text_.size(1) < std::min(kPerplexityLength, config_.positions)) {
      context_.events.Flag("short-text", Text("the perplexity rests on only ", scored, " tokens"),
                           "Give a text of some thousand words.");
    } else if (text_.size(0) < kPerplexitySequences) {
      context_.events.Assumptions(
          {Text("The text is short, so the perplexity rests on ", scored, " tokens.")});
    }
  }

  double CacheBytes(std::int64_t positions) const {
    return config_.CachedValues() * static_cast<double>(batch_ * positions * at::elementSize(options_.type));
  }

  void RequireRoomToGenerate() const {
    const std::int64_t tokens = std::min(batch_ * prompt_, Generator::TokensInAPass(options_.device));
    const std::int64_t activations =
        (tokens * 2 * (config_.inner_width + config_.width)) + (batch_ * config_.vocabulary);
    const auto bytes_each =
        static_cast<double>(at::elementSize(options_.kernels != nullptr ? at::kFloat : options_.type));
    RequireRoom(context_.device,
                {{"weights", BytesOfWeights(config_, options_.quant, options_.type)},
                 {"cache", CacheBytes(end_)},
                 {"activations", static_cast<double>(activations) * bytes_each}},
                Text("int4 weights take ", Gibibytes(BytesOfWeights(config_, Quant::kInt4, options_.type)),
                     ", and the cache grows with batch, prompt and output"));
  }

  // The prompts' beginnings, of at least two tokens.
  at::Tensor CheckedIds() const {
    constexpr std::int64_t kMostTokens = 24;
    return prompt_ > 1 ? prompts_.slice(1, 0, kMostTokens) : prompts_.expand({-1, 2});
  }

  std::vector<double> DecodeLastOf(const at::Tensor& ids) {
    generator_->Prefill(ids.slice(1, 0, -1));
    generator_->ContinueFrom(ids.slice(1, -1).contiguous(), ids.size(1) - 1);
    generator_->Decode();
    return SomeLogits();
  }

  // Of up to four sequences. They are no tensor, so the check needs no more of the device's memory than the
  // steps.
  std::vector<double> SomeLogits() const {
    const at::Tensor some =
        generator_->logits().slice(0, 0, {}, (batch_ + 3) / 4).cpu().to(at::kDouble).contiguous();
    return {some.const_data_ptr<double>(), some.const_data_ptr<double>() + some.numel()};
  }

  double Tolerance() const { return context_.params.Is("dtype", "fp32") ? 1e-3 : 0.2; }

  const Context& context_;
  std::int64_t batch_;
  std::int64_t prompt_;
  std::int64_t end_;  // The positions that are computed. The last token is generated, but never fed back.
  DecoderOptions options_;
  DecoderConfig config_;
  at::Tensor text_;  // Undefined without `data`.
  std::unique_ptr<Decoder> decoder_;
  std::unique_ptr<Generator> generator_;
  at::Tensor prompts_;
};

std::vector<Parameter> LlmInferenceParameters() {
  std::vector<Parameter> parameters = WithDecoderParameters(ModelParameters(
      1, {IntegerParameter("prompt", "Tokens in each sequence's prompt", 512, 1, 1 << 20),
          IntegerParameter("output", "Tokens to generate for each sequence", 128, 2, 1 << 20),
          ChoiceParameter("quant", "Weight-only quantisation", {"none", "int8", "int4"}),
          PathParameter("data", "A UTF-8 file on which to measure the perplexity of real weights")}));
  *std::ranges::find(parameters, "dtype", &Parameter::name) = ChoiceParameter(
      "dtype", "The precision of the weights and the cache", {"bf16", "fp16", "fp32", "tf32"});
  std::ranges::find(parameters, "batch", &Parameter::name)->description =
      "Sequences that are generated together; max finds the most that fit";
  return parameters;
}

CatalogEntry LlmInferEntry() {
  return {
      .description =
          {.name = "llm-infer",
           .summary = "Generates text with a language model of the Llama family",
           .parameters = LlmInferenceParameters(),
           .metrics = {{"throughput", "tokens/s", "Generated tokens of all sequences, in decoding alone"},
                       {"prefill_throughput", "tokens/s", "Prompt tokens"},
                       {"token_throughput", "tokens/s", "Generated tokens, with the prefill's time included"},
                       {"ttft_p50", "s", "Median time to the first token; also _p90 and _p99"},
                       {"tpot_p50", "s", "Median time for each later token; also _p90 and _p99"},
                       {"latency_p50", "s", "Median time of a whole request"},
                       {"latency_p90", "s", "90th percentile, from 10 requests on"},
                       {"latency_p99", "s", "99th percentile, from 100 requests on"},
                       {"cost_per_million_tokens", "USD", "Generated tokens, with the prefill included"},
                       {"energy_per_token", "J", "For a generated token, with the prefill included"},
                       {"perplexity", "", "On up to 8,192 tokens of data"},
                       {"read_rate", "GB/s", "The weights and the cache that decoding reads"},
                       {"bandwidth_share", "fraction",
                        "read_rate over the device's stored `bandwidth op=read`"},
                       {"flops", "GFLOP/s", "Of the prefill"},
                       {"gemm_share", "fraction",
                        "flops over the device's best stored gemm rate at that precision"},
                       {"parameters", "count", "The model's weights"},
                       {"weight_memory", "bytes", "With their scales, if they are quantised"},
                       {"cache_memory", "bytes", "The keys and values of all sequences"}}},
      .set_up = [](const Context& context) { return std::make_unique<LlmInference>(context); },
      .has_cpu_kernels = true};
}

const Registration kLlmInfer(LlmInferEntry);

}  // namespace
}  // namespace regatta::runner
