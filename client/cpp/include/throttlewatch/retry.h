// Makes a call, and again if that is safe and may help. Any thread may call it, and that thread
// does the sending and the waiting. Attempts and a deadline bound each call.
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
  Response response{};  // the last
};

struct RetryOptions {
  Duration base = std::chrono::seconds(1);
  Duration cap = std::chrono::seconds(60);
  double jitter = 0.3;
  int max_attempts = 5;
  Duration deadline = std::chrono::minutes(5);  // no attempt starts later than this after the first

  // Gets each call that failed for good, on the thread that made it. It must not throw.
  std::function<void(const Call&, const Outcome&)> dead_letter{};
};

class Retrier {
 public:
  explicit Retrier(RetryOptions options = {}, Context context = {});

  // With a pacer, every attempt waits for a turn. A call that ends as kStopped is not given up:
  // it is still the caller's.
  Outcome Run(Call call, Pacer* pacer = nullptr) const;

  // Writes `retry_exhausted`, unless the call was rejected, and passes it to `dead_letter`.
  void GiveUp(const Call& call, const Outcome& outcome) const;

 private:
  Limits Attempt(const Call& call, Outcome& outcome) const;
  Ending Persist(const Call& call, Pacer* pacer, Outcome& outcome) const;
  Duration Delay(const Limits& limits, int attempts) const;

  RetryOptions options_;
  Context context_;
};

}  // namespace throttlewatch::client
