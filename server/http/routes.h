#pragma once

#include "server/backend/backend.h"
#include "server/http/web_server.h"

namespace regatta {

// Answers /metrics and /healthz. Over TLS, /metrics needs a viewer's token. `healthy` is whether the database
// answers.
WebServer::Response AnswerWeb(const WebServer::Request& request, const Backend& backend, bool tls,
                              bool healthy);

}  // namespace regatta
