// parity_probe run WHAT FOLDER ARGUMENT mode=MODE
//
// Runs one of the runner's parts on FOLDER/inputs.safetensors, with the weights or the tokenizer in FOLDER,
// and writes each result to FOLDER/NAME.f64 as bare doubles. MODE may also be a strategy. It has the runner's
// entry point, so that the Python host can call it for `mode=compiled`.

#include <ATen/ATen.h>
#include <ATen/core/grad_mode.h>

#include <fstream>
#include <iostream>
#include <sstream>

#include "runner/backends/capture.h"
#include "runner/backends/mode.h"
#include "runner/backends/precision.h"
#include "runner/datasets/image.h"
#include "runner/entry.h"
#include "runner/files/file.h"
#include "runner/loops/generator.h"
#include "runner/loops/optimizer.h"
#include "runner/models/encoder.h"
#include "runner/models/resnet.h"
#include "runner/models/yolo_loss.h"
#include "runner/nn/checkpoint.h"
#include "runner/nn/dropout.h"
#include "runner/nn/layers.h"
#include "runner/nn/safetensors.h"
#include "runner/text/tokenizer.h"

namespace regatta::runner {
namespace {

class Probe {
 public:
  Probe(std::filesystem::path folder, std::string argument, const std::string& mode, const RegattaHost& host)
      : folder_(std::move(folder)), argument_(std::move(argument)), host_(host) {
    at::manual_seed(0);
    params_.Set("mode", mode);
    params_.Set("dtype", "fp32");
    context_.strategy = mode.starts_with("fused") ? Strategy::Named(mode)
                                                  : UsualStrategy(params_, device_, /*has_images=*/true);
    ApplyMode(context_);
    weights_ = NewWeights(context_);
  }

  void ResNet() {
    const ResNet50 model{Scope(weights_)};
    Load();
    Write("logits",
          Infer([&](const Tensors& images, Pass pass) { return model(images[0], pass); }, {Input("images")}));
    Write("flop", at::tensor(ForwardFlop()));
    if (context_.strategy.graph) return;
    Backpropagate(
        [&](const Tensors& given) {
          return at::cross_entropy_loss(model(given[0], Learning(true)), given[1]);
        },
        {Input("images"), Input("labels")});
  }

  // The argument is the model's files.
  void Encoder() {
    const ModelFiles files = Files();
    const TextModel model = MakeEncoder(Scope(weights_), EncoderConfig::Read(files.Require("config.json")));
    LoadSafetensors({files.Require("model.safetensors")}, weights_, HeadNames());
    Write("hidden", Infer(model, {Input("ids"), Input("mask").to(at::kBool)}));
  }

  void Classifier() {
    const TextModel model =
        MakeTextClassifier(Scope(weights_), EncoderConfig::Read(folder_ / "config.json"), 3);
    Load();
    Backpropagate(
        [&](const Tensors& given) {
          return at::cross_entropy_loss(model({given[0], given[1]}, Learning(false)), given[2]);
        },
        {Input("ids"), Input("mask").to(at::kBool), Input("labels")});
  }

  // The argument is the dtype, the quant, the tokens to generate and the model's folder.
  void Generate() {
    std::string dtype;
    std::string quant;
    std::int64_t output = 0;
    std::getline(std::istringstream(argument_) >> dtype >> quant >> output >> std::ws, argument_);
    params_.Set("dtype", dtype);
    const at::Tensor prompts = Input("ids");
    const auto decoder =
        LoadDecoder(Files(), {.type = ApplyPrecision(context_),
                              .quant = QuantNamed(quant),
                              .kernels = context_.strategy.kernels ? UsableKernels().front() : nullptr,
                              .traced = context_.strategy.compiled});
    Generator generator(context_, *decoder, prompts.size(0), prompts.size(1) + output - 1);
    Tensors tokens;
    Tensors logits;
    for (std::int64_t i = 0; i < output; ++i) {
      i == 0 ? generator.Prefill(prompts) : generator.Decode();
      tokens.push_back(generator.tokens().clone());
      logits.push_back(generator.logits().clone());
    }
    Write("tokens", at::cat(tokens, 1));
    Write("logits", at::cat(logits, 1));
  }

  // The argument is LoRA's rank, or 0.
  void TrainDecoder() {
    const std::int64_t rank = std::stoll(argument_);
    const auto decoder = LoadDecoder(
        {folder_, {}, events_}, {.tuned = context_.strategy.fused, .trained = &weights_, .lora_rank = rank});
    for (const auto& [name, tensor] : weights_.all()) {
      if (name.ends_with("lora_B.weight")) Redraw(tensor, 0.1);  // Or lora_A would have no gradient.
      Write("initial." + name, tensor);
    }
    Backpropagate([&](const Tensors& given) { return decoder->Loss(given[0], given[1]); },
                  {Input("ids").slice(1, 0, -1), Input("ids").slice(1, 1)});
  }

  void Yolo() {
    const auto model = MakeYoloV5s(Scope(weights_), 80);
    Load();
    Backpropagate(
        [&](const Tensors& given) {
          const YoloGrids grids = model(given[0], Learning(true));
          for (std::size_t level = 0; level < grids.size(); ++level)
            Write("grid" + std::to_string(level), grids.at(level));
          const YoloLoss loss = ComputeYoloLoss(grids, given[1]);
          Write("parts", at::stack({loss.box, loss.objectness, loss.classes}));
          return loss.box + loss.objectness + loss.classes;
        },
        {Input("images"), Input("objects")});
  }

  void Tokenize() {
    const Tokenizer tokenizer = LoadTokenizer(Files());
    Tokens ids = tokenizer.encode({ReadText(folder_ / "text")})[0];
    ids.insert(ids.begin(), tokenizer.start);
    ids.insert(ids.end(), {tokenizer.end, tokenizer.padding});
    Write("ids", at::tensor(ids));
  }

  // The argument is the optimiser.
  void Optimize() {
    const at::Tensor matrix = Scope(weights_).Parameter("matrix", Input("matrix").clone());
    OptimizerOptions options = SgdOptions{.weight_decay = 0.1, .nesterov = argument_ == "nesterov"};
    if (argument_ == "adamw") options = AdamOptions{.weight_decay = 0.1};
    const auto optimizer = MakeOptimizer({matrix}, options, context_.strategy);
    for (int step = 0; step < 5; ++step) {
      matrix.mutable_grad() =
          matrix.detach().sin().contiguous();  // As the ranks' sums are, whatever its layout.
      optimizer->SetLearningRate(0.1 / (step + 1));
      optimizer->Step();
    }
    Write("matrix", matrix);
  }

  void Drop() { Write("dropped", Dropout(Input("x"), Learning(true), 0.1)); }

  // The argument is the image, which is scaled to 40 by 30 and mirrored.
  void Decode() {
    Image canvas(40, 30);
    Draw(ReadImage(argument_), {.width = 40, .height = 30}, canvas);
    Mirror(canvas);
    Write("pixels", at::tensor(at::ArrayRef(canvas.rgb)));
  }

 private:
  Pass Learning(bool trains) const {
    Pass pass = TrainingPass(context_);
    pass.trains = trains;
    return pass;
  }

  static Tensors Reversed(Tensors inputs) {
    for (at::Tensor& input : inputs) input = input.flip(0);
    return inputs;
  }

  // The first call, which prepares or captures, has the samples in another order.
  at::Tensor Infer(const std::function<at::Tensor(const Tensors&, Pass)>& model,
                   const Tensors& inputs) const {
    const at::NoGradGuard no_grad;
    const Computation compute = [&](const Tensors& given) {
      ForwardFlop() = 0;
      return Tensors{model(given, InferencePass(context_))};
    };
    const Tensors parameters = weights_.Parameters();
    const Computation forward = CaptureInference(context_, weights_, compute);
    forward(Reversed(inputs));
    const at::Tensor output = forward(inputs)[0];
    for (const at::Tensor& parameter : parameters) parameter.set_requires_grad(true);
    return output;
  }

  static std::unique_ptr<Decoder> LoadDecoder(const ModelFiles& files, const DecoderOptions& options) {
    auto decoder =
        std::make_unique<Decoder>(DecoderConfig::Read(files.Require("config.json")),
                                  DecoderWeights(ReadShards(FindShards(files)), files.name()), options);
    decoder->ReservePositions(256);
    return decoder;
  }

  ModelFiles Files() { return {argument_, folder_ / "cache", events_}; }
  void Load() const { LoadSafetensors({folder_ / "model.safetensors"}, weights_); }
  at::Tensor Input(const std::string& name) const {
    return ReadSafetensors(folder_ / "inputs.safetensors").at(name).clone();
  }

  // A captured pass is replayed on other inputs than it was captured with. The last input is the labels.
  void Backpropagate(const std::function<at::Tensor(const Tensors&)>& loss_of, const Tensors& inputs) const {
    Computation differentiate = [&](const Tensors& given) {
      const at::Tensor loss = loss_of(given);
      loss.backward();
      Tensors outputs = {loss.detach()};
      for (const at::Tensor& parameter : weights_.Parameters())
        outputs.push_back(std::exchange(parameter.mutable_grad(), {}));
      return outputs;
    };
    if (context_.strategy.captures()) {
      differentiate = CaptureTraining(context_, {}, differentiate);
      Tensors others = Reversed(inputs);
      others.back() = inputs.back();
      differentiate(others);
      Load();
    }
    const Tensors outputs = differentiate(inputs);
    Write("loss", outputs[0]);
    for (std::size_t i = 1; const auto& [name, tensor] : weights_.all())
      Write(name, tensor.requires_grad() ? outputs[i++] : tensor);
  }

  void Write(const std::string& name, const at::Tensor& tensor) const {
    const at::Tensor doubles = tensor.detach().to(at::kDouble).contiguous();
    std::ofstream(folder_ / (name + ".f64"), std::ios::binary)
        .write(static_cast<const char*>(doubles.data_ptr()), static_cast<std::streamsize>(doubles.nbytes()));
  }

  std::filesystem::path folder_;
  std::string argument_;
  Events events_{std::cerr};
  Params params_;
  RegattaHost host_;
  Device device_{"cpu", host_};
  Group group_{host_};
  Context context_{.params = params_, .device = device_, .group = group_, .events = events_};
  Weights weights_{at::kCPU};
};

}  // namespace
}  // namespace regatta::runner

int RegattaRunnerMain(int /*argc*/, char** argv, const RegattaHost* host) {
  using regatta::runner::Probe;
  const std::map<std::string, void (Probe::*)()> parts = {
      {"resnet", &Probe::ResNet},         {"encoder", &Probe::Encoder},
      {"classifier", &Probe::Classifier}, {"yolo", &Probe::Yolo},
      {"tokenize", &Probe::Tokenize},     {"optimize", &Probe::Optimize},
      {"decode", &Probe::Decode},         {"drop", &Probe::Drop},
      {"generate", &Probe::Generate},     {"train-decoder", &Probe::TrainDecoder}};
  Probe probe(argv[3], argv[4], std::string(argv[5]).substr(std::string("mode=").size()),
              host != nullptr ? *host : RegattaHost{.devices = "cpu", .local_ranks = 1});
  (probe.*parts.at(argv[2]))();
  return 0;
}
