#include "base/origin.h"
#include "core/formats/common/archive_json.h"
#include "core/formats/common/format.h"

namespace regatta {
namespace {

void ReadExport(const TextFile& file, const ImportNames& /*names*/, v1::Archive& archive) {
  RequireUtf8(file);
  archive = At(file.name, [&] { return ArchiveFromJson(file.text); });
}

const Registration<Format> kRegattaExport({.name = "regatta",
                                           .order = 110,
                                           .signature = R"re(\A\s*\{(?s:.)*"(regatta_export|runs)"\s*:)re",
                                           .read = ReadExport});

}  // namespace
}  // namespace regatta
