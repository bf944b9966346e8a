#pragma once

#include <memory>

#include "regatta/v1/webhook_service.pb.h"
#include "server/backend/backend.h"
#include "server/backend/unary_service.h"

namespace regatta {

// webhook_service.proto says what each call does.
std::unique_ptr<UnaryService> MakeWebhookService(const Backend& backend);

}  // namespace regatta
