// Finds out which log belongs to a program that runs under one of our hooks. Lines about one
// attempt are matched only within a service, and such a log often names none:
//
//   {"event":"api_request","service":"reports","url":"https://llm.example.com/chat","status":429}
//   INFO:httpx:HTTP Request: POST https://llm.example.com/chat "HTTP/1.1 429 Too Many Requests"
//
// The hook says when the library logs an attempt too. If a log's lines come one for one with those
// events, its libraries' lines and its errors are given the hook's service. If they stop doing so,
// it is another program's log, and keeps its own name. Ingest thread only; bounded memory.
#pragma once

#include <boost/circular_buffer.hpp>
#include <string>
#include <vector>

#include "common/time.h"
#include "event/event.h"

namespace throttlewatch {

class HookedLogs {
 public:
  HookedLogs();

  // `event`, or a copy under another service that lasts until the next call.
  const Event& WithRightService(const Event& event, Time now);

 private:
  // One side's line about an attempt, which awaits the other side's.
  struct Waiting {
    uint64_t call = 0;  // a hash of its api and status
    Time arrived;
    std::string service;
    bool was_renamed = false;
  };
  using Queue = boost::circular_buffer<Waiting>;

  struct Link {
    std::string log_service;
    std::string hook_service;
    int trust = 0;  // the link is used while this is above 0
  };

  std::string_view ServiceOfHookEvent(const Event& event, Time now);
  std::string_view ServiceOfLibraryLine(const Event& event, Time now);
  std::string_view ServiceOfOtherLine(const Event& event, Time now);
  const Link& Confirm(std::string_view log_service, std::string_view hook_service);
  const Link* BestLink(std::string_view log_service) const;
  void Expire(Queue& queue, std::string Link::*side, Time now);

  Queue hook_events_;
  Queue library_lines_;
  std::vector<Link> links_;
  std::string last_failed_service_;  // of a hook
  Time last_failed_at_ = kNoTime;
  Event renamed_;
};

}  // namespace throttlewatch
