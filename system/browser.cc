#include "system/browser.h"

#include <unistd.h>

#include "system/home.h"
#include "system/program.h"
#include "system/subprocess.h"

namespace regatta {

bool OpenInBrowser(const std::string& url) {
  const std::string chosen = EnvironmentVariable("BROWSER");
  const std::string program = chosen.empty() ? DesktopOpener() : chosen;
  if (program.empty() || (access(program.c_str(), X_OK) != 0 && FindOnPath(program).empty())) return false;
  // In the background, since a browser that was not running may not return until it is closed.
  return Subprocess({"sh", "-c", R"("$0" "$1" >/dev/null 2>&1 &)", program, url}, {}).Wait() == 0;
}

}  // namespace regatta
