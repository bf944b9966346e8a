#include "cli/commands/support/links.h"

#include "cli/terminal/terminal.h"
#include "core/types/http_url.h"
#include "rpc/address.h"

namespace regatta {

std::string LinkTo(Client& client, const std::string& path) {
  const std::string pages = client.GetStatus().web_url();
  if (pages.empty()) return "";  // The server is of an earlier release.
  const bool server_is_here = ParseAddresses(client.endpoint().address).at(0).loopback();
  return server_is_here || !HttpUrl(pages).loopback() ? pages + path : "";
}

void PrintLink(Client& client, const std::string& path) {
  if (const std::string link = LinkTo(client, path); !link.empty()) PrintMessage("Link: " + link);
}

}  // namespace regatta
