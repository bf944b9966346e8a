#include "system/browser.h"
#include "system/home.h"
#include "system/program.h"

namespace regatta {

std::string DesktopOpener() {
  if (!FindOnPath("wslview").empty()) return "wslview";
  return EnvironmentVariable("DISPLAY").empty() && EnvironmentVariable("WAYLAND_DISPLAY").empty()
             ? ""
             : "xdg-open";
}

}  // namespace regatta
