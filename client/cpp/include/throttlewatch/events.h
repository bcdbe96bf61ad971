// Writes the agent's native events. Any thread may call it, and none waits for the sink: lines
// go through a buffer of `max_lines` to a thread of its own. What cannot be delivered is counted.
#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <thread>

#include "throttlewatch/call.h"
#include "throttlewatch/clock.h"

namespace throttlewatch::client {

// Takes whole lines, and returns whether it delivered them.
using Sink = std::function<bool(std::string_view lines)>;

// Appends, and opens the path each time, so that the file can be rotated.
Sink FileSink(std::string path);

// Throws std::invalid_argument unless `address` is an IPv4 or IPv6 address.
Sink UdpSink(const std::string& address = "127.0.0.1", uint16_t port = 19429);

class Events {
 public:
  Events(std::string service, Sink sink, Clock& clock = SystemClock(), size_t max_lines = 16384);
  // Flushes.
  ~Events();

  void Attempted(const Call& call, int attempt, int status, const Limits& limits, Duration took);
  void GaveUp(const Call& call);
  void Backlog(std::string_view queue, size_t depth);
  void LookedUp(std::string_view cache, bool hit);

  // Waits until the sink has been offered every line so far.
  void Flush();

  // Lines that found the buffer full, or that the sink did not deliver.
  uint64_t dropped() const;

 private:
  void Emit(std::string_view event, const std::string& fields);
  void Deliver();

  const std::string service_;
  const Sink sink_;
  Clock& clock_;
  const size_t max_lines_;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::string> lines_;
  uint64_t buffered_ = 0;
  uint64_t offered_ = 0;
  uint64_t dropped_ = 0;
  bool closing_ = false;
  std::thread thread_;
};

// What every piece is given. The events and the clock must outlive the piece.
struct Context {
  Events* events = nullptr;  // null: none are written
  Clock* clock = &SystemClock();
  Random random = SystemRandom;
};

}  // namespace throttlewatch::client
