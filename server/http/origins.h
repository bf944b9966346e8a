#pragma once

#include <string>

#include "server/http/messages.h"

// Keeps other sites from using a visitor's browser against the pages.
namespace regatta {

// Whether the request's Host is loopback or that of `web_url`. Another site could point a name of its own at
// this server's address.
bool IsOwnHost(const HttpRequest& request, const std::string& web_url);

// Whether a posted form came from one of the server's own pages. A request without an Origin is no browser's.
bool IsFromOwnPage(const HttpRequest& request, const std::string& web_url);

// `next` if it is a path on this server, and otherwise `/`.
std::string OwnPathOrRoot(const std::string& next);

}  // namespace regatta
