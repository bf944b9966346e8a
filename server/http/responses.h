#pragma once

#include <exception>

#include "present/html/page.h"
#include "server/http/messages.h"

// What the server sends to browsers, with the headers that limit what a page may do.
namespace regatta {

// The page, or only its data if the request asks for JSON, as a page does to update itself.
HttpResponse PageResponse(const HttpRequest& request, const PageData& data);

// The same with the error added, and the status that suits it. A page shows its form again beside the error.
HttpResponse ErrorResponse(const HttpRequest& request, const std::exception& error, PageData data);

HttpResponse FileResponse(const SiteFile& file);

}  // namespace regatta
