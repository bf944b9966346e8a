#pragma once

#include "server/backend/backend.h"
#include "server/duties/duty.h"
#include "server/store/database/database.h"
#include "server/store/database/listener.h"

namespace regatta {

// Each is a file of this folder, and runs until the Duty is destroyed.

// Fires the schedules that are due, and skips scheduled runs at their deadline.
Duty StartScheduleTicks(store::Database& database);

// Checks new results of schedules against their series.
Duty StartRegressionChecks(store::Database& database);

// Queues messages about findings and failed jobs, and sends whatever is queued for webhooks.
Duty StartWebhookDeliveries(store::Database& database, const std::string& web_url);

// Launches the machines that jobs rent, and ends those that should not exist.
Duty StartRentals(const Backend& backend);

// Notices when the database stops answering the listener's checks, and ends every wait for it. It tells
// `on_look` several times a second whether the database answers.
Duty StartDatabaseWatch(store::Database& database, store::Listener& listener,
                        std::function<void(bool)> on_look);

// Returns freed memory to the system.
Duty StartMemoryTrimming();

}  // namespace regatta
