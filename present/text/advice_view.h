#pragma once

#include <string>

#include "present/text/screen.h"
#include "regatta/v1/advice.pb.h"

namespace regatta {

std::string RenderAdvice(const v1::Advice& advice, const Screen& screen);

}  // namespace regatta
