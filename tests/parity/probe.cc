// parity_probe WHAT FOLDER MODE ARGUMENT
//
// Runs one of the runner's parts on FOLDER/inputs.safetensors, with the weights or the tokenizer in FOLDER,
// and writes each result to FOLDER/NAME.f64 as bare doubles.

#include <ATen/ATen.h>
#include <ATen/core/grad_mode.h>

#include <fstream>
#include <iostream>

#include "runner/capture.h"
#include "runner/data/file.h"
#include "runner/data/image.h"
#include "runner/mode.h"
#include "runner/models/encoder.h"
#include "runner/models/resnet.h"
#include "runner/models/yolo_loss.h"
#include "runner/nn/checkpoint.h"
#include "runner/nn/dropout.h"
#include "runner/nn/safetensors.h"
#include "runner/text/tokenizer.h"
#include "runner/training/optimizer.h"

namespace regatta::runner {
namespace {

class Probe {
 public:
  Probe(std::filesystem::path folder, const std::string& mode, std::string argument)
      : folder_(std::move(folder)), argument_(std::move(argument)) {
    at::manual_seed(0);
    params_.Set("mode", mode);
    ApplyMode(context_);
    weights_ = NewWeights(context_);
  }

  void ResNet() {
    const ResNet50 model{Scope(weights_)};
    Load();
    Write("logits",
          Infer([&](const Tensors& images, Pass pass) { return model(images[0], pass); }, {Input("images")}));
    Write("flop", at::tensor(ForwardFlop()));
    if (!Captures(context_))
      Backpropagate(at::cross_entropy_loss(model(Input("images"), Learning(true)), Input("labels")));
  }

  // The argument is the model's files.
  void Encoder() {
    const ModelFiles files = Files();
    const TextModel model = MakeEncoder(Scope(weights_), EncoderConfig::Read(files.Require("config.json")));
    LoadSafetensors(files.Require("model.safetensors"), weights_, HeadNames());
    Write("hidden", Infer(model, {Input("ids"), Input("mask").to(at::kBool)}));
  }

  void Classifier() {
    const TextModel model =
        MakeTextClassifier(Scope(weights_), EncoderConfig::Read(folder_ / "config.json"), 3);
    Load();
    Backpropagate(at::cross_entropy_loss(model({Input("ids"), Input("mask").to(at::kBool)}, Learning(false)),
                                         Input("labels")));
  }

  void Yolo() {
    const auto model = MakeYoloV5s(Scope(weights_), 80);
    const YoloLoss loss = ComputeYoloLoss(model(Input("images"), Learning(true)), Input("objects"));
    Write("parts", at::stack({loss.box, loss.objectness, loss.classes}));
    Backpropagate(loss.box + loss.objectness + loss.classes);
  }

  void Tokenize() {
    const Tokenizer tokenizer = LoadTokenizer(Files());
    Tokens ids = tokenizer.encode(ReadText(folder_ / "text"));
    ids.insert(ids.begin(), tokenizer.start);
    ids.insert(ids.end(), {tokenizer.end, tokenizer.padding});
    Write("ids", at::tensor(ids));
  }

  // The argument is the optimiser.
  void Optimize() {
    const at::Tensor matrix = Scope(weights_).Parameter("matrix", Input("matrix").clone());
    OptimizerOptions options = SgdOptions{.weight_decay = 0.1, .nesterov = argument_ == "nesterov"};
    if (argument_ == "adamw") options = AdamOptions{.weight_decay = 0.1};
    const auto optimizer = MakeOptimizer({matrix}, options, IsTuned(context_));
    for (int step = 0; step < 5; ++step) {
      matrix.mutable_grad() =
          matrix.detach().sin().contiguous();  // As the ranks' sums are, whatever its layout.
      optimizer->Step(0.1);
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
  Pass Learning(bool trains) const { return {.trains = trains, .tuned = IsTuned(context_)}; }

  // The first call, which prepares or captures, has the samples in another order.
  at::Tensor Infer(const std::function<at::Tensor(const Tensors&, Pass)>& model,
                   const Tensors& inputs) const {
    const at::NoGradGuard no_grad;
    const Computation forward = CaptureInference(context_, weights_, [&](const Tensors& given) {
      ForwardFlop() = 0;
      return Tensors{model(given, {.tuned = IsTuned(context_), .frozen = IsTuned(context_)})};
    });
    Tensors others;
    for (const at::Tensor& input : inputs) others.push_back(input.flip(0));
    forward(others);
    return forward(inputs)[0];
  }

  ModelFiles Files() { return {argument_, folder_ / "cache", events_}; }
  void Load() const { LoadSafetensors(folder_ / "model.safetensors", weights_); }
  at::Tensor Input(const std::string& name) const {
    return ReadSafetensors(folder_ / "inputs.safetensors").at(name).clone();
  }

  void Backpropagate(const at::Tensor& loss) const {
    loss.backward();
    Write("loss", loss);
    for (const auto& [name, tensor] : weights_.all())
      Write(name, tensor.requires_grad() ? tensor.grad() : tensor);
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
  RegattaHost host_{.devices = "cpu", .local_ranks = 1};
  Device device_{"cpu", host_};
  Group group_{host_};
  Context context_{.params = params_, .device = device_, .group = group_, .events = events_};
  Weights weights_{at::kCPU};
};

}  // namespace
}  // namespace regatta::runner

int main(int /*argc*/, char** argv) {
  using regatta::runner::Probe;
  const std::map<std::string, void (Probe::*)()> parts = {
      {"resnet", &Probe::ResNet}, {"encoder", &Probe::Encoder},   {"classifier", &Probe::Classifier},
      {"yolo", &Probe::Yolo},     {"tokenize", &Probe::Tokenize}, {"optimize", &Probe::Optimize},
      {"decode", &Probe::Decode}, {"drop", &Probe::Drop}};
  Probe probe(argv[2], argv[3], argv[4]);
  (probe.*parts.at(argv[1]))();
}
