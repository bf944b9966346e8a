#include "spec/annotation_options.h"

#include "core/types/annotations.h"

namespace regatta {

void AnnotationOptions::Declare(CLI::App& command) {
  const char* group = "Finding it again";
  command
      .add_option_function<std::string>(
          "--job-name", [this](const std::string& text) { name = text; },
          "A name to use in place of its number")
      ->type_name("NAME")
      ->group(group);
  command
      .add_option_function<std::string>(
          "--note", [this](const std::string& text) { note = text; }, "Any text")
      ->type_name("TEXT")
      ->group(group);
  command.add_option("--tag", tags, "Such as branch=main; may be repeated")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false)
      ->group(group);
}

void AnnotationOptions::Apply(v1::Annotations& annotations) const {
  if (name) annotations.set_name(*name);
  if (note) annotations.set_note(*note);
  for (const auto& [key, value] : ParseTags(tags)) (*annotations.mutable_tags())[key] = value;
  CheckAnnotations(annotations);
}

void AnnotationOptions::Apply(v1::JobSpec& spec) const {
  if (name || note || !tags.empty()) Apply(*spec.mutable_annotations());
}

}  // namespace regatta
