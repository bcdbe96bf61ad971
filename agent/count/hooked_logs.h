// Finds out which log belongs to a program that runs under one of our hooks (docs/hooks.md). Such a
// program reports each attempt twice, in the hook's event and in its HTTP library's line. Lines are
// matched only within a service, and the log often names none, so both would count:
//
//   {"event":"api_request","service":"reports","url":"https://llm.example.com/chat","status":429}
//   INFO:httpx:HTTP Request: POST https://llm.example.com/chat "HTTP/1.1 429 Too Many Requests"
//
// A hook's event says whether the library will log the attempt too. The library's line with the
// same api and status is that event's "partner". While a log's lines keep finding partners in one
// hook's events, the two are "linked", and the log's library lines and errors take the hook's
// service. If they stop, the log is another program's, and keeps its own service name.
//
// Ingest thread only; bounded memory.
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

  // Returns `event` itself, or a copy with the service corrected, valid until the next call.
  const Event& WithRightService(const Event& event, Time now);

 private:
  // A hook's event or a library's line whose partner has not arrived yet.
  struct Waiting {
    uint64_t call = 0;  // a hash of its api and status
    Time arrived;
    std::string service;
    bool was_renamed = false;  // a library's line that was counted under a hook's service
  };
  using Queue = boost::circular_buffer<Waiting>;

  // The evidence that the log with one service name and the hook with another are one program.
  struct Link {
    std::string log_service;
    std::string hook_service;
    int trust = 0;  // the link is used while this is above 0
  };

  std::string_view ServiceOfHookEvent(const Event& event, Time now);
  std::string_view ServiceOfLibraryLine(const Event& event, Time now);
  std::string_view ServiceOfOtherLine(const Event& event, Time now);
  const Link& StrengthenLink(std::string_view log_service, std::string_view hook_service);
  const Link* BestLink(std::string_view log_service) const;
  void Expire(Queue& queue, std::string Link::*side, Time now);

  Queue hook_events_;
  Queue library_lines_;
  std::vector<Link> links_;
  std::string last_failed_service_;  // the service of the latest failure that a hook reported
  Time last_failed_at_ = kNoTime;
  Event renamed_;
};

}  // namespace throttlewatch
