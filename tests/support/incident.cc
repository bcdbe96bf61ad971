#include "support/incident.h"

#include <algorithm>

namespace throttlewatch::test {
namespace {

constexpr int kTicksASecond = 10;
constexpr int kAttemptsOfACall = 3;
constexpr double kBucketSize = 20;
constexpr const char* kChatUrl = R"("url":"https://llm.example.com/v1/chat",)";

std::string LimitHeaders(double limit, double remaining) {
  return R"(,"headers":{"x-ratelimit-limit-requests":)" + std::to_string(static_cast<int>(limit)) +
         R"(,"x-ratelimit-remaining-requests":)" + std::to_string(static_cast<int>(remaining)) +
         "}";
}

}  // namespace

std::string Incident::Line(const std::string& service, const std::string& members) const {
  return R"({"ts":)" + std::to_string(now_) + R"(,"service":")" + service + R"(",)" + members +
         "}\n";
}

std::string Incident::Try(const Attempt& attempt) {
  const bool accepted = tokens_ >= 1;
  tokens_ -= accepted ? 1 : 0;
  std::string lines = Line(
      attempt.service, kChatUrl + std::string(R"("model":"big-1","key_id":"a1b2c3","status":)") +
                           (accepted ? "200" : "429") + R"(,"attempt":)" +
                           std::to_string(attempt.number) + LimitHeaders(limit_, tokens_));
  if (accepted) return lines;
  if (attempt.number < kAttemptsOfACall) {
    const double delay = attempt.number * std::uniform_real_distribution(1.0, 2.0)(random_);
    retries_.push_back({now_ + delay, attempt.service, attempt.number + 1});
    return lines;
  }
  ++given_up_;
  return lines + Line(attempt.service, R"("msg":"job failed: RateLimitError: Error code: 429")");
}

std::string Incident::Tick() {
  now_ += 1.0 / kTicksASecond;
  ++ticks_;
  tokens_ = std::min(kBucketSize, tokens_ + limit_ / 60 / kTicksASecond);
  std::string lines;
  std::ranges::sort(retries_, {}, &Attempt::at);
  for (; !retries_.empty() && retries_.front().at <= now_; retries_.pop_front())
    lines += Try(retries_.front());
  lines += Try({now_, kServices[random_() % kServices.size()], 1});
  if (ticks_ % kTicksASecond != 0) return lines;

  const double job_limit = ticks_ / kTicksASecond % 8 < 2 ? 5000 : 300;
  lines += Line("nightly-job",
                kChatUrl + std::string(R"("status":200)") + LimitHeaders(job_limit, job_limit - 1));
  return lines + Line("side-project",
                      kChatUrl + std::string(R"("model":"big-1","key_id":"ffee00","status":429,)") +
                          R"("event":"api_request","error":{"code":"insufficient_quota"})");
}

std::string Incident::Run(int seconds) {
  std::string lines;
  for (int tick = 0; tick < seconds * kTicksASecond; ++tick) lines += Tick();
  return lines;
}

}  // namespace throttlewatch::test
