#include "demo/provider.h"

#include <fmt/format.h>

#include <boost/asio/steady_timer.hpp>

#include "common/notice.h"
#include "event/event.h"
#include "http/listen.h"
#include "throttlewatch/clock.h"

namespace throttlewatch::demo {
namespace {

constexpr size_t kMaxConnections = 256;

Limiter MakeLimiter(std::string_view name) {
  if (name == "fixed-window") return FixedWindow(kFirstLimit, kLimitWindow);
  if (name == "sliding-window") return SlidingWindow(kFirstLimit, kLimitWindow);
  if (name == "token-bucket") return TokenBucket(kFirstLimit, kLimitWindow, kFirstLimit / 2);
  if (name == "leaky-bucket") return LeakyBucket(kFirstLimit, kLimitWindow, kFirstLimit / 10);
  throw UserError(fmt::format(
      "--limiter \"{}\": expected fixed-window, sliding-window, token-bucket or leaky-bucket",
      name));
}

std::string WholeSeconds(Duration span) {
  return std::to_string(std::chrono::ceil<std::chrono::seconds>(span).count());
}

}  // namespace

Provider::Provider(const Settings& settings) : sends_remaining_(settings.sends_remaining) {
  for (const std::string_view name : {kNaive, kResilient}) {
    accounts_.emplace(name, Account{MakeLimiter(settings.limiter)});
  }
  auto acceptor = ListenTcp(loop_, {"127.0.0.1", 0});
  url_ = "http://" + FormatAddress(BoundAddress(acceptor));
  server_.emplace(std::move(acceptor), WebGuard(WebOptions{}), kMaxConnections,
                  WebService{std::bind_front(&Provider::Serve, this)});
  server_->Start();
  thread_ = std::thread([this] { loop_.run(); });
}

Provider::~Provider() {
  loop_.stop();
  thread_.join();
}

void Provider::Tighten() {
  const std::lock_guard lock(mutex_);
  limit_ = kTightLimit;
  tightened_at_ = client::SystemClock().Now();
  for (auto& [name, account] : accounts_) {
    SetLimit(account.limiter, limit_);
    account.admitted_since_tightening = 0;
  }
}

Counts Provider::CountsOf(std::string_view account) const {
  const std::lock_guard lock(mutex_);
  return accounts_.at(account).counts;
}

double Provider::QuotaUsed(std::string_view account) const {
  const std::lock_guard lock(mutex_);
  const Account& used = accounts_.at(account);
  const Duration span = std::max<Duration>(used.last_request - tightened_at_, kLimitWindow);
  return static_cast<double>(used.admitted_since_tightening) * Seconds(kLimitWindow) /
         (kTightLimit * Seconds(span));
}

void Provider::Serve(const WebRequest& request, Respond respond) {
  std::string_view api = request.path;
  TakeUntil(api, '/');
  const std::lock_guard lock(mutex_);
  const auto found = accounts_.find(TakeUntil(api, '/'));
  if (found == accounts_.end()) return respond({.status = 404});

  Account& account = found->second;
  account.last_request = client::SystemClock().Now();
  const Admission admission = Admit(account.limiter, account.last_request);
  ++account.counts.requests;
  ++(admission.admitted ? account.admitted_since_tightening : account.counts.rate_limited);
  if (admission.admitted && api == kCreateApi) ++account.counts.tasks_done;

  // A leaky bucket queues the requests that it admits, so the response may have to wait.
  const auto timer = std::make_shared<boost::asio::steady_timer>(loop_, admission.delay);
  timer->async_wait([timer, respond = std::move(respond), response = Answer(admission)](
                        const boost::system::error_code&) { respond(response); });
}

WebResponse Provider::Answer(const Admission& admission) const {
  WebResponse response{.status = admission.admitted ? 200 : kTooManyRequests};
  if (sends_remaining_) {
    response.headers = {{"X-RateLimit-Limit", std::to_string(limit_)},
                        {"X-RateLimit-Remaining", std::to_string(admission.remaining)},
                        {"X-RateLimit-Reset", WholeSeconds(admission.reset)}};
  }
  if (!admission.admitted) {
    response.headers.emplace_back("Retry-After", WholeSeconds(admission.retry_after));
  }
  return response;
}

}  // namespace throttlewatch::demo
