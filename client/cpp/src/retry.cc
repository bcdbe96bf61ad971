#include "throttlewatch/retry.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "common/time.h"

namespace throttlewatch::client {
namespace {

// No response, a timeout, or a server error. 501 and 505 mean "not supported", which will not
// change.
bool IsTransientFailure(int status) {
  return status == 0 || status == 408 || (status >= 500 && status != 501 && status != 505);
}

Response SendOnce(const Call& call) {
  try {
    return call.send(call);
  } catch (const std::exception& error) {
    return {.body = error.what()};
  } catch (...) {
    return {.body = "an exception of unknown type"};
  }
}

}  // namespace

Retrier::Retrier(RetryOptions options, Context context)
    : options_(std::move(options)), context_(std::move(context)) {}

Outcome Retrier::Run(Call call, Pacer* pacer) const {
  if (call.request_id.empty()) {
    call.request_id = fmt::format("req_{:012x}", static_cast<uint64_t>(context_.random() * 0x1p48));
  }
  Outcome outcome;
  outcome.ending = AttemptUntilDone(call, pacer, outcome);
  if (!outcome.ok() && outcome.ending != Ending::kStopped) GiveUp(call, outcome);
  return outcome;
}

void Retrier::GiveUp(const Call& call, const Outcome& outcome) const {
  if (context_.events != nullptr && outcome.ending != Ending::kRejected) {
    context_.events->GaveUp(call);
  }
  if (options_.dead_letter) options_.dead_letter(call, outcome);
}

Ending Retrier::AttemptUntilDone(const Call& call, Pacer* pacer, Outcome& outcome) const {
  Clock& clock = *context_.clock;
  Time not_before{};
  Time deadline = Time::max();
  while (true) {
    std::optional<Pace::Ticket> ticket;
    if (pacer == nullptr) {
      clock.SleepUntil(not_before);
    } else if (ticket = pacer->Acquire(not_before, deadline); !ticket) {
      return pacer->closed() ? Ending::kStopped : Ending::kOutOfTime;
    }
    // FromSeconds clamps its result, so a deadline of Duration::max() does not overflow here.
    if (outcome.attempts == 0) deadline = clock.Now() + FromSeconds(Seconds(options_.deadline));
    const Limits limits = Attempt(call, outcome);
    if (ticket) pacer->Observe(*ticket, limits);

    const int status = outcome.response.status;
    if (status > 0 && status < 400 && !limits.refused) return Ending::kDone;
    if (!limits.refused && !IsTransientFailure(status)) return Ending::kRejected;
    if (!call.read_only && call.idempotency_key.empty()) return Ending::kUnsafeToRetry;
    if (outcome.attempts >= options_.max_attempts) return Ending::kOutOfAttempts;
    not_before = clock.Now() + Delay(limits, outcome.attempts);
    if (not_before > deadline) return Ending::kOutOfTime;
  }
}

Limits Retrier::Attempt(const Call& call, Outcome& outcome) const {
  Clock& clock = *context_.clock;
  const Time start = clock.Now();
  outcome.response = SendOnce(call);
  ++outcome.attempts;
  Limits limits = ReadLimits(outcome.response, clock.Date());
  if (context_.events != nullptr) {
    context_.events->Attempted(call, outcome.attempts, outcome.response.status, limits,
                               clock.Now() - start);
  }
  return limits;
}

Duration Retrier::Delay(const Limits& limits, int attempts) const {
  if (limits.retry_after) return *limits.retry_after;
  const double backoff =
      std::min(Seconds(options_.cap), std::ldexp(Seconds(options_.base), attempts - 1));
  return FromSeconds(backoff * (1 + options_.jitter * context_.random()));
}

}  // namespace throttlewatch::client
