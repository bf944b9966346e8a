#include "system/browser.h"

namespace regatta {

std::string DesktopOpener() { return "open"; }

}  // namespace regatta
