#include <ATen/core/dispatch/Dispatcher.h>

#include "runner/harness/failure.h"
#include "runner/nn/model_file.h"

namespace regatta::runner {
namespace {

// runner/python_models.py registers them.
c10::OperatorHandle PythonOperator(const char* name) {
  const std::optional<c10::OperatorHandle> found = c10::Dispatcher::singleton().findSchema({name, ""});
  if (!found) throw Failure(kUnsupported, "this model needs Regatta's own Python host; run regatta-host");
  return *found;
}

}  // namespace

LoadedModel LoadInPython(const std::filesystem::path& path, bool pretrained, const ModelOptions& options) {
  std::vector<c10::IValue> loaded = {path.string(), pretrained,    options.device.str(),
                                     options.type,  options.batch, options.length};
  PythonOperator("regatta::load_model").callBoxed(loaded);
  const auto run = [call = PythonOperator("regatta::call_model"),
                    model = loaded[0]](const std::vector<at::Tensor>& inputs) {
    std::vector<c10::IValue> stack = {model, inputs};
    call.callBoxed(stack);
    return stack[0].toTensorVector();
  };
  return {.format = pretrained ? "transformers" : "torch.export",
          .run = run,
          .example_inputs = loaded[1].toTensorVector(),
          .takes_autocast = !pretrained};
}

}  // namespace regatta::runner
