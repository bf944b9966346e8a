#pragma once

#include <string>

namespace regatta {

// Hands the address to the program that BROWSER names, or else to the desktop. Returns false if there is
// neither.
bool OpenInBrowser(const std::string& url);

// The program that opens an address on this desktop. Empty if there is no desktop. It differs by platform.
std::string DesktopOpener();

}  // namespace regatta
