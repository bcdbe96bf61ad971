#include "throttlewatch/events.h"

#include <fmt/format.h>

#include <csignal>

#include "common/refusal.h"
#include "common/text.h"
#include "common/time.h"

namespace throttlewatch::client {
namespace {

// Lines are joined up to what one Ethernet frame carries.
constexpr size_t kJoinedBytes = 1400;
constexpr size_t kTextBytes = 256;

std::string Member(std::string_view key, std::string_view text) {
  if (text.empty()) return {};
  std::string member = fmt::format(R"(,"{}":")", key);
  const std::string valid = ValidUtf8(text);
  for (const char c : CutUtf8(valid, kTextBytes)) {
    if (c == '"' || c == '\\' || (IsBlank(c) && c != ' ')) {
      member += fmt::format("\\u{:04x}", static_cast<int>(c));
    } else {
      member += c;
    }
  }
  return member + '"';
}

std::string Member(std::string_view key, std::optional<double> number) {
  return number ? fmt::format(R"(,"{}":{})", key, *number) : "";
}

std::string Member(std::string_view key, std::optional<Duration> span) {
  return span ? Member(key, Seconds(*span)) : "";
}

std::string Identity(const Call& call) {
  return Member("api", call.api) + Member("request_id", call.request_id);
}

bool Offer(const Sink& sink, std::string_view lines) {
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
  std::string fields = Identity(call) + Member("attempt", attempt);
  if (status != 0) fields += Member("status", status);
  // The agent does not see the body, which is where some providers say that they refused.
  if (limits.refused && status != kTooManyRequests) fields += Member("error_code", "rate_limited");
  fields += Member("duration_ms", static_cast<double>(took.count()) / 1000);
  if (call.batch_size != 0) fields += Member("batch_size", static_cast<double>(call.batch_size));
  fields += Member("retry_after", limits.retry_after) + Member("limit", limits.limit) +
            Member("remaining", limits.remaining) + Member("reset", limits.reset);
  if (limits.dimension != "default") fields += Member("dimension", limits.dimension);
  Emit("api_request", fields);
}

void Events::GaveUp(const Call& call) { Emit("retry_exhausted", Identity(call)); }

void Events::Backlog(std::string_view queue, size_t depth) {
  Emit("queue_backlog", Member("queue", queue) + Member("depth", static_cast<double>(depth)));
}

void Events::LookedUp(std::string_view cache, bool hit) {
  Emit(hit ? "cache_hit" : "cache_miss", Member("cache", cache));
}

void Events::Flush() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this, so_far = buffered_] { return offered_ >= so_far; });
}

uint64_t Events::dropped() const {
  const std::lock_guard lock(mutex_);
  return dropped_;
}

void Events::Emit(std::string_view event, const std::string& fields) {
  std::string line =
      fmt::format("{{\"ts\":\"{}\",\"event\":\"{}\"{}{}}}\n", FormatTime(clock_.Date()), event,
                  Member("service", service_), fields);
  const std::lock_guard lock(mutex_);
  if (lines_.size() >= max_lines_) {
    ++dropped_;
    return;
  }
  lines_.push_back(std::move(line));
  ++buffered_;
  changed_.notify_all();
}

void Events::Deliver() {
  // A closed pipe or a file-size limit must cost the lines, and not the process.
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
    } while (!lines_.empty() && joined.size() + lines_.front().size() <= kJoinedBytes);
    lock.unlock();
    const bool delivered = Offer(sink_, joined);
    lock.lock();
    if (!delivered) dropped_ += count;
    offered_ += count;
    changed_.notify_all();
  }
}

}  // namespace throttlewatch::client
