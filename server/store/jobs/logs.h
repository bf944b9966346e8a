#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/types/ids.h"
#include "regatta/v1/run.pb.h"
#include "server/store/database/database.h"

// What an attempt says while it runs. An agent's writes reach only its own attempts.
namespace regatta::store {

// Appends the part of `data`, which starts at `offset`, that lies beyond what is stored. A piece that would
// leave a gap is dropped. The log of an attempt that lost its lease is still taken, since it may say why.
void AppendLog(Database& database, const AgentId& agent, const v1::AttemptId& attempt, std::int64_t offset,
               std::string_view data);

// Zero for an attempt that is not the agent's.
std::int64_t LogSize(Database& database, const AgentId& agent, const v1::AttemptId& attempt);

// Some of the bytes from `offset` on. Empty at the end.
std::string ReadLog(Database& database, const v1::AttemptId& attempt, std::int64_t offset);

void SetProgress(Database& database, const AgentId& agent, const v1::AttemptId& attempt,
                 const v1::Progress& progress);

}  // namespace regatta::store
