// What `report` learns about one caller beyond the tally's counts. What is a request, a refusal or
// a retry is the tally's verdict; this only notes when. One thread; its size is bounded.
#pragma once

#include "offline/logs/merge.h"
#include "offline/report/excerpt.h"
#include "offline/report/quota_history.h"
#include "offline/report/series.h"
#include "offline/report/spread.h"

namespace throttlewatch {

// The time from a refusal to its retry.
struct RetryDelays {
  static constexpr double kAtOnceSeconds = 0.1;

  void Add(double gap_seconds, double told_seconds, const Event& retry);

  double seen = 0;
  double at_once = 0;
  Spread chosen;  // the rest, but for those that obeyed a Retry-After
};

// One part of the hour or the day, added up over all hours or days.
struct ClockSlot {
  float calls = 0;
  float refused = 0;
  float worst = 0;   // refusals in one hour or day
  float latest = 0;  // refusals in `period`
  int32_t period = -1;
  int32_t periods = 0;  // that had refusals
};

// As in the alert RateLimitRetryStorm.
inline constexpr double kFewestRequestsOfAStorm = 50;
inline constexpr double kRetryShareOfAStorm = 0.3;

class Profile {
 public:
  static constexpr int64_t kMinutesPerDaySlot = 10;

  explicit Profile(size_t most_quotas) : most_quotas_(most_quotas) {}

  void Add(const Event& event, const Origin& origin, const Verdict& verdict);

  // For callers that have become one. What only an unbroken run of lines can show stays its own.
  void Add(const Profile& other);

  // After the last event.
  void Finish() { CloseMinute(); }

  Time first = kNoTime;
  Time last = kNoTime;
  Series series;
  Peak<std::chrono::seconds> peak_second;
  Peak<std::chrono::hours> peak_hour;
  std::vector<QuotaHistory> quotas;
  Excerpt excerpt;
  bool sampled = false;  // a line stood for several attempts

  double longest_retry_after = 0;
  double traceable_refusals = 0;  // with an attempt number or the caller's own id
  bool numbers_attempts = false;
  double refused_retries = 0;
  Share most_retries;  // requests and retries, in the 5 minutes that a retry storm is judged by
  Time first_out_of_credit = kNoTime;
  RetryDelays delays_by_id;
  RetryDelays delays_by_order;  // with no ids: attempt n + 1 directly after a refused attempt n

  std::array<ClockSlot, 60> hour{};
  std::array<ClockSlot, 24 * 60 / kMinutesPerDaySlot> day{};

 private:
  void AddTimed(Time at, const Verdict& verdict);
  void AddRetry(const Event& event, const Origin& origin, const Verdict& verdict);
  void AddQuotas(const Event& event, Time at);
  void CloseMinute();

  size_t most_quotas_;
  double spent_ = 0;
  std::array<uint64_t, 2> with_quotas_{};  // responses that were accepted, and refused
  int64_t minute_ = 0;
  Share in_minute_;  // calls and refusals
  double retries_in_minute_ = 0;
  std::array<std::pair<int64_t, Share>, 5> last_minutes_{};  // requests and retries

  // The attempt before, if it was refused.
  struct {
    Time at = kNoTime;
    int attempt = 0;
    double retry_after = kUnknown;
  } refusal_;
};

}  // namespace throttlewatch
