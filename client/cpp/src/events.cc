#include "throttlewatch/events.h"

#include <cassert>
#include <cmath>
#include <csignal>
#include <nlohmann/json.hpp>

#include "common/json_line.h"
#include "common/refusal.h"
#include "common/text.h"
#include "common/time.h"

namespace throttlewatch::client {
namespace {

using EventJson = nlohmann::ordered_json;

// Lines go to the sink in groups of up to this size, so that a UDP datagram fits in one Ethernet
// frame.
constexpr size_t kMaxGroupBytes = 1400;
// Longer names are cut, so that no name can make a line too long for a datagram.
constexpr size_t kMaxTextBytes = 256;
// A double holds every whole number up to here exactly.
constexpr double kMaxExactInteger = 0x1p53;

// Each Set function leaves the field out if it has no value.
void SetText(EventJson& event, const char* key, std::string_view text) {
  if (!text.empty()) event[key] = CutUtf8(ValidUtf8(text), kMaxTextBytes);
}

// A whole number is written as 12, and not as 12.0.
void SetNumber(EventJson& event, const char* key, std::optional<double> number) {
  if (!number) return;
  if (*number == std::floor(*number) && std::abs(*number) <= kMaxExactInteger) {
    event[key] = static_cast<int64_t>(*number);
  } else {
    event[key] = *number;
  }
}

void SetSeconds(EventJson& event, const char* key, std::optional<Duration> span) {
  if (span) SetNumber(event, key, Seconds(*span));
}

void SetCallFields(EventJson& event, const Call& call) {
  SetText(event, "api", call.api);
  SetText(event, "request_id", call.request_id);
}

EventJson NewEvent(const char* name, std::string_view service, Time date) {
  EventJson event;
  event["ts"] = FormatTime(date);
  event["event"] = name;
  SetText(event, "service", service);
  return event;
}

// Writing an event must not throw in the application's thread, whatever bytes a name holds.
std::string ToLine(const EventJson& event) { return OneLineJson(event) + '\n'; }

// A sink that throws has failed to deliver.
bool CallSink(const Sink& sink, std::string_view lines) {
  try {
    return sink(lines);
  } catch (...) {
    return false;
  }
}

}  // namespace

Events::Events(std::string service, Sink sink, Clock& clock, size_t max_lines)
    : service_(std::move(service)),
      sink_(std::move(sink)),
      clock_(clock),
      max_lines_(max_lines),
      thread_([this] { Deliver(); }) {}

Events::~Events() {
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
  }
  changed_.notify_all();
  thread_.join();
}

void Events::Attempted(const Call& call, int attempt, int status, const Limits& limits,
                       Duration took) {
  EventJson event = NewEvent("api_request", service_, clock_.Date());
  SetCallFields(event, call);
  event["attempt"] = attempt;
  if (status != 0) event["status"] = status;
  // Some providers signal a refusal only in the response's body, which the agent never sees. The
  // error code tells the agent that this status was a refusal.
  if (limits.refused && status != kTooManyRequests) event["error_code"] = "rate_limited";
  SetNumber(event, "duration_ms", std::chrono::duration<double, std::milli>(took).count());
  if (call.batch_size != 0) event["batch_size"] = call.batch_size;
  SetSeconds(event, "retry_after", limits.retry_after);
  SetNumber(event, "limit", limits.limit);
  SetNumber(event, "remaining", limits.remaining);
  SetSeconds(event, "reset", limits.reset);
  if (limits.dimension != "default") SetText(event, "dimension", limits.dimension);
  Enqueue(ToLine(event));
}

void Events::GaveUp(const Call& call) {
  EventJson event = NewEvent("retry_exhausted", service_, clock_.Date());
  SetCallFields(event, call);
  Enqueue(ToLine(event));
}

void Events::Backlog(std::string_view queue, size_t depth) {
  EventJson event = NewEvent("queue_backlog", service_, clock_.Date());
  SetText(event, "queue", queue);
  event["depth"] = depth;
  Enqueue(ToLine(event));
}

void Events::LookedUp(std::string_view cache, bool hit) {
  EventJson event = NewEvent(hit ? "cache_hit" : "cache_miss", service_, clock_.Date());
  SetText(event, "cache", cache);
  Enqueue(ToLine(event));
}

void Events::Flush() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this, so_far = total_buffered_] { return total_processed_ >= so_far; });
}

uint64_t Events::dropped() const {
  const std::lock_guard lock(mutex_);
  return dropped_;
}

void Events::Enqueue(std::string line) {
  const std::lock_guard lock(mutex_);
  if (lines_.size() >= max_lines_) {
    ++dropped_;
    return;
  }
  lines_.push_back(std::move(line));
  ++total_buffered_;
  changed_.notify_all();
}

void Events::Deliver() {
  // Writing to a closed pipe, or past the file-size limit, raises a signal that would kill the
  // application. With these blocked on this thread, the write fails and the lines count as dropped.
  sigset_t fatal;
  sigemptyset(&fatal);
  sigaddset(&fatal, SIGPIPE);
  sigaddset(&fatal, SIGXFSZ);
  pthread_sigmask(SIG_BLOCK, &fatal, nullptr);

  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [this] { return closing_ || !lines_.empty(); });
    if (lines_.empty()) return;
    std::string joined;
    uint64_t count = 0;
    do {
      joined += lines_.front();
      lines_.pop_front();
      ++count;
    } while (!lines_.empty() && joined.size() + lines_.front().size() <= kMaxGroupBytes);
    lock.unlock();
    const bool delivered = CallSink(sink_, joined);
    lock.lock();
    if (!delivered) dropped_ += count;
    total_processed_ += count;
    assert(total_processed_ + lines_.size() == total_buffered_);
    changed_.notify_all();
  }
}

}  // namespace throttlewatch::client
