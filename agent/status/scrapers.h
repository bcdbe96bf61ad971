// Remembers what each Prometheus has seen, so that each server of a pair is shown a new series at
// zero. A server is known by the connection that it keeps open. Failing that, it has seen no more
// than the last one with its address and User-Agent. The server's thread only.
#pragma once

#include <deque>
#include <optional>
#include <string>

#include "http/exchange.h"

namespace throttlewatch {

class Scrapers {
 public:
  // Notes that the request is shown the snapshot with this `totals.scrapes`. Returns what it was
  // shown the last time, if that is known.
  std::optional<uint64_t> Show(const WebRequest& request, uint64_t scrapes) {
    std::optional<uint64_t> seen;
    for (auto earlier = recent_.begin(); earlier != recent_.end(); ++earlier) {
      if (earlier->client != request.client) continue;
      seen = earlier->scrapes;
      if (earlier->connection != request.connection) continue;
      recent_.erase(earlier);
      break;
    }
    if (recent_.size() == kMostScrapers) recent_.pop_front();
    recent_.push_back({request.client, request.connection, scrapes});
    return seen;
  }

 private:
  static constexpr size_t kMostScrapers = 256;

  struct Scrape {
    std::string client;
    uint64_t connection = 0;
    uint64_t scrapes = 0;
  };

  std::deque<Scrape> recent_;  // oldest first
};

}  // namespace throttlewatch
