// Makes a call, and retries it if that is safe and might succeed. Any thread may call it; the
// sending and the waiting happen on that thread. `max_attempts` and `deadline` limit each call.
#pragma once

#include "throttlewatch/events.h"
#include "throttlewatch/pacer.h"

namespace throttlewatch::client {

enum class Ending {
  kDone,           // a status below 400
  kRejected,       // a status that another attempt would not change, such as 404
  kUnsafeToRetry,  // a write with no idempotency key
  kOutOfAttempts,
  kOutOfTime,
  kStopped,  // its pacer or queue was shut down
};

struct Outcome {
  bool ok() const { return ending == Ending::kDone; }

  Ending ending = Ending::kStopped;
  int attempts = 0;
  Response response{};  // of the last attempt
};

struct RetryOptions {
  Duration base = std::chrono::seconds(1);
  Duration cap = std::chrono::seconds(60);
  double jitter = 0.3;
  int max_attempts = 5;
  Duration deadline = std::chrono::minutes(5);  // for starting a retry, from the first attempt

  // Receives each call that has failed permanently, on the thread that ran it. It must not throw.
  std::function<void(const Call&, const Outcome&)> dead_letter{};
};

class Retrier {
 public:
  explicit Retrier(RetryOptions options = {}, Context context = {});

  // With a pacer, every attempt first waits for the pacer's permission. If the pacer is closed, the
  // call ends as kStopped and does not go to `dead_letter`, so the application can save it.
  Outcome Run(Call call, Pacer* pacer = nullptr) const;

  // Passes the call to `dead_letter`. Also writes a `retry_exhausted` event, except for kRejected.
  void GiveUp(const Call& call, const Outcome& outcome) const;

 private:
  Limits Attempt(const Call& call, Outcome& outcome) const;
  Ending AttemptUntilDone(const Call& call, Pacer* pacer, Outcome& outcome) const;
  Duration Delay(const Limits& limits, int attempts) const;

  RetryOptions options_;
  Context context_;
};

}  // namespace throttlewatch::client
