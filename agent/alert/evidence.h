// What an alert tells a person about one caller, or about several together. No I/O; any thread.
#pragma once

#include <set>
#include <string_view>

#include "alert/alert.h"
#include "count/snapshot.h"

namespace throttlewatch {

// The quota with the least left, if the caller has any.
const Quota* TightestQuota(const Caller& caller, Time now);

Evidence EvidenceOf(const Caller& caller, Time now);

// Several callers together, with the details of the one that was refused most. They must outlive
// it.
class CallerSum {
 public:
  void Add(const Caller& caller, const Evidence& evidence);
  void Add(const CallerSum& other);

  const Evidence& evidence() const { return evidence_; }

  // The same, with their services and models.
  Evidence WithNames() const;

 private:
  Evidence evidence_;
  double most_refused_ = 0;
  std::set<std::string_view> services_;
  std::set<std::string_view> models_;
};

}  // namespace throttlewatch
