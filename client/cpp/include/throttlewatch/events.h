// Writes events in the agent's native JSON format. Any thread may call it, and only Flush and the
// destructor wait for the sink: lines go into a buffer of `max_lines`, which a background thread
// delivers. Lines that cannot be delivered are dropped and counted.
#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <thread>

#include "throttlewatch/call.h"
#include "throttlewatch/clock.h"

namespace throttlewatch::client {

// Receives one or more complete lines, and returns whether it delivered them.
using Sink = std::function<bool(std::string_view lines)>;

// Appends to a file. It reopens the path for every write, so the file can be rotated at any time.
Sink FileSink(std::string path);

// Throws std::invalid_argument unless `address` is an IPv4 or IPv6 address.
Sink UdpSink(const std::string& address = "127.0.0.1", uint16_t port = 19429);

class Events {
 public:
  Events(std::string service, Sink sink, Clock& clock = SystemClock(), size_t max_lines = 16384);
  // Delivers the lines that are still buffered.
  ~Events();

  void Attempted(const Call& call, int attempt, int status, const Limits& limits, Duration took);
  void GaveUp(const Call& call);
  void Backlog(std::string_view queue, size_t depth);
  void LookedUp(std::string_view cache, bool hit);

  // Waits until every line buffered so far has been passed to the sink.
  void Flush();

  // The number of lines lost because the buffer was full or the sink failed.
  uint64_t dropped() const;

 private:
  void Enqueue(std::string line);
  void Deliver();

  const std::string service_;
  const Sink sink_;
  Clock& clock_;
  const size_t max_lines_;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::string> lines_;
  uint64_t total_buffered_ = 0;   // lines ever added to `lines_`
  uint64_t total_processed_ = 0;  // lines ever passed to the sink, delivered or not
  uint64_t dropped_ = 0;
  bool closing_ = false;
  std::thread thread_;
};

// The dependencies of a Cache, Batcher, Retrier or PacedQueue. The events and the clock must
// outlive every object that is given them.
struct Context {
  Events* events = nullptr;  // if null, no events are written
  Clock* clock = &SystemClock();
  Random random = SystemRandom;
};

}  // namespace throttlewatch::client
