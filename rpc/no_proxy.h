#pragma once

#include <string_view>

#include "rpc/address.h"

namespace regatta {

// Whether a list in the form of NO_PROXY names the address. Commas or spaces part its entries. Each is `*`,
// an IP address, a range such as 10.0.0.0/8, or a domain, which includes its subdomains. An address or a
// domain may end in a port. Entries of any other form name nothing.
bool InNoProxyList(const Address& address, std::string_view list);

}  // namespace regatta
