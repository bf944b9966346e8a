#include "core/formats/common/archive_json.h"

#include <google/protobuf/util/json_util.h>

#include "base/error.h"

namespace regatta {

std::string ArchiveToJson(const v1::Archive& archive) {
  std::string json;
  const absl::Status status =
      google::protobuf::util::MessageToJsonString(archive, &json,
                                                  {.add_whitespace = true,
                                                   .always_print_fields_with_no_presence = true,
                                                   .preserve_proto_field_names = true});
  if (!status.ok()) throw Failed("cannot write the export: {}", status.message());
  return json;
}

v1::Archive ArchiveFromJson(std::string_view json) {
  v1::Archive archive;
  const absl::Status status =
      google::protobuf::util::JsonStringToMessage(json, &archive, {.ignore_unknown_fields = true});
  if (!status.ok()) throw Invalid("this is not an export of Regatta's: {}", status.message());
  if (archive.regatta_export() == 0)
    throw Invalid("this is not an export of Regatta's; `regatta export JOB --format json` writes one");
  return archive;
}

}  // namespace regatta
