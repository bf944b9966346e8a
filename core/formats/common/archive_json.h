#pragma once

#include <string>
#include <string_view>

#include "regatta/v1/archive.pb.h"

namespace regatta {

// An export is an Archive in Protobuf's JSON form, with the names of archive.proto.
std::string ArchiveToJson(const v1::Archive& archive);

// Throws, with the place, on JSON that is not an Archive. Fields from a newer Regatta are passed over.
v1::Archive ArchiveFromJson(std::string_view json);

}  // namespace regatta
