#pragma once

#include <optional>
#include <string>

#include "cli/stack/stack.h"
#include "present/text/screen.h"
#include "regatta/v1/fleet_service.pb.h"

namespace regatta {

// `fleet` is absent if the server did not answer.
std::string RenderStatus(const StackState& stack, const std::optional<v1::GetStatusResponse>& fleet,
                         const Screen& screen);
std::string StatusJson(const StackState& stack, const std::optional<v1::GetStatusResponse>& fleet);

}  // namespace regatta
