#pragma once

#include <mutex>
#include <set>

#include "server/backend/raw_service.h"

namespace regatta {

// gRPC's standard health service. It needs no credential, so unlike the library's own it never reads a
// request, and answers for the whole server whichever service is named.
class HealthService final : public RawService {
 public:
  HealthService();

  bool serving() const;
  void SetServing(bool serving);

 private:
  class Call;

  mutable std::mutex mutex_;
  bool serving_ = false;
  std::set<Call*> watchers_;
};

}  // namespace regatta
