#include "notify/receiver.h"

#include <cassert>

#include <fmt/format.h>

#include <boost/asio/io_context.hpp>

#include "common/headers.h"
#include "http/tls.h"
#include "notify/rejection.h"

namespace throttlewatch {
namespace {

using Steady = std::chrono::steady_clock;

constexpr Duration kLongestBackoff = std::chrono::minutes(5);
constexpr Duration kLongestRetryAfter = std::chrono::hours(1);
// The backoff doubles from 1 second. Its exponent is capped, well past kLongestBackoff.
constexpr int kMostDoublings = 20;
// Up to this share of the backoff is added at random, so that many agents do not retry together.
constexpr double kMostJitter = 0.3;
// Alertmanager forgets an alert that is not sent again.
constexpr Duration kRefreshInterval = std::chrono::minutes(1);

}  // namespace

Receiver::Receiver(const boost::asio::any_io_executor& executor, ReceiverStatus status,
                   NoticeSink notices, std::function<void()> on_change)
    : notices_(std::move(notices)),
      on_change_(std::move(on_change)),
      status_(std::move(status)),
      pause_(executor) {}

void Receiver::Configure(const ReceiverOptions& receiver, const NotifyOptions& options,
                         std::shared_ptr<TlsContext> tls) {
  url_changed_ = url_changed_ || (format_ != nullptr && receiver.url != receiver_.url);
  if (receiver != receiver_) {
    failures_in_a_row_ = 0;
    Pause({});
  }
  receiver_ = receiver;
  options_ = options;
  format_ = FindFormat(receiver.type);
  tls_ = std::move(tls);
}

void Receiver::Tell(const std::vector<Alert>& changes, const Alerts& all) {
  assert(format_ != nullptr);  // Configure has been called
  Alerts& unsent = status_.unsent;
  // Alertmanager gets withheld alerts too, because it has its own inhibit rules.
  const auto is_for_it = [&](const Alert& alert) {
    return !alert.withheld || format_->body == Format::Body::kAlertmanagerApi;
  };
  const auto queue = [&](const Alert& alert) {
    if (!is_for_it(alert)) return;
    if (unsent.size() < kMaxUnsent || unsent.contains(alert.labels)) {
      unsent[alert.labels] = alert;
    } else {
      ++status_.dropped;
    }
  };
  for (const Alert& alert : changes) queue(alert);
  if (!changes.empty() && std::exchange(waits_for_rejected_, false)) Pause(format_->least_gap);
  const bool refresh =
      format_->body == Format::Body::kAlertmanagerApi && Steady::now() >= next_refresh_;
  if (refresh) next_refresh_ = Steady::now() + kRefreshInterval;
  groups_ = {};
  for (const auto& [labels, alert] : all) {
    if (!alert.firing() || !is_for_it(alert)) continue;
    // An alert that is still queued is queued again, so that it goes out with the latest figures.
    if (refresh || url_changed_ || unsent.contains(labels)) queue(alert);
    if (format_->body != Format::Body::kWebhook) continue;
    Group& group = GroupOf(alert);
    if (++group.size <= kMostInMessage) group.first.emplace(labels, alert);
  }
  url_changed_ = false;
  SendIfDue();
}

// The alerts for the next message, firing critical ones first, without those that were rejected.
// kMostInMessage does not apply to a chat, whose digest is short however many alerts it covers.
Alerts Receiver::NextBatch() const {
  const bool is_chat = format_->body == Format::Body::kChat;
  const size_t limit = is_chat ? batch_limit_ : std::min(batch_limit_, kMostInMessage);
  Alerts batch;
  for (const bool urgent : {true, false}) {
    for (const auto& [labels, alert] : status_.unsent) {
      if (batch.size() == limit) return batch;
      if (format_->body == Format::Body::kWebhook && !batch.empty() &&
          IsInBillingGroup(alert) != IsInBillingGroup(batch.begin()->second))
        continue;
      if ((alert.firing() && alert.critical()) == urgent && !rejected_.contains(labels)) {
        batch.emplace(labels, alert);
      }
    }
  }
  return batch;
}

void Receiver::SendIfDue() {
  if (sending_ || status_.unsent.empty() || Steady::now() < pause_.expiry()) return;
  sending_ = true;
  Alerts batch = NextBatch();
  // Only rejected alerts are left. The receiver may have been fixed, so they are tried again.
  if (batch.empty()) {
    rejected_.clear();
    batch = NextBatch();
  }
  assert(!batch.empty());
  // Like Alertmanager's own webhook, a message also lists the alerts of its group that are still
  // firing, and its status is "resolved" only when there are none.
  Alerts told = batch;
  const Group& group = GroupOf(batch.begin()->second);
  for (const auto& [labels, alert] : group.first) {
    if (told.size() >= std::min(batch_limit_, kMostInMessage)) break;
    if (!rejected_.contains(labels)) told.emplace(labels, alert);
  }
  const size_t firing_told = std::count_if(told.begin(), told.end(),
                                           [](const auto& item) { return item.second.firing(); });
  HttpCall call =
      BuildCall(receiver_, options_, told, Now(), group.size - std::min(group.size, firing_told));
  call.tls = tls_;
  StartCall(pause_.get_executor(), std::move(call),
            [weak = weak_from_this(), sent = std::move(batch),
             size = told.size()](const HttpReply& reply) {
              if (const auto self = weak.lock()) self->OnReply(sent, size, reply);
            });
}

// `sent` is the queued alerts that the message had. `size` also counts those that were added to it
// from a webhook's group.
void Receiver::OnReply(const Alerts& sent, size_t size, const HttpReply& reply) {
  sending_ = false;
  waits_for_rejected_ = false;
  const std::string error = Rejection(receiver_, reply);
  if (error.empty()) {
    ++status_.sent;
    failures_in_a_row_ = 0;
    // An alert that fired or resolved while the message was in flight stays in the queue.
    std::erase_if(status_.unsent, [&](const auto& item) {
      const auto told = sent.find(item.first);
      return told != sent.end() && told->second.firing() == item.second.firing();
    });
    if (!status_.last_error.empty())
      notices_(Level::kInfo, fmt::format("notifying {} works again", status_.name));
    // A receiver's limit on size is found by halving, and is then kept until the queue is empty.
    if (status_.unsent.empty()) batch_limit_ = SIZE_MAX;
    Pause(format_->least_gap);
  } else if (RejectsContent(reply) && size > 1) {
    ++status_.failures;
    batch_limit_ = size / 2;
    Pause(format_->least_gap);
    return;
  } else {
    ++status_.failures;
    waits_for_rejected_ = RejectsContent(reply);
    if (waits_for_rejected_) {
      rejected_.insert(sent.begin()->first);
      batch_limit_ = SIZE_MAX;
    }
    const double backoff = std::min(std::ldexp(1.0, std::min(failures_in_a_row_++, kMostDoublings)),
                                    Seconds(kLongestBackoff));
    LimitReader limits;
    limits.Add({HeaderRole::kRetryAfter, {}}, reply.Header("Retry-After"));
    const double asked =
        std::min(limits.RetryAfter(EpochSeconds(Now())), Seconds(kLongestRetryAfter));
    const double jitter = std::uniform_real_distribution(0.0, kMostJitter)(random_) * backoff;
    // If one alert was rejected and others are queued, send those without a backoff, unless the
    // receiver seems to reject everything.
    constexpr int kMostRejectionsInARow = 8;
    const bool skips_backoff = waits_for_rejected_ && rejected_.size() < status_.unsent.size() &&
                               failures_in_a_row_ <= kMostRejectionsInARow;
    Pause(std::max(FromSeconds(skips_backoff ? 0 : std::fmax(backoff, asked) + jitter),
                   format_->least_gap));
    if (error != status_.last_error) {
      notices_(Level::kWarning, fmt::format("cannot notify {}: {}; trying again, with backoff",
                                            status_.name, error));
    }
  }
  status_.last_error = error;
  on_change_();
}

void Receiver::Pause(Duration span) {
  pause_.expires_after(span);
  pause_.async_wait([weak = weak_from_this()](const boost::system::error_code& error) {
    if (const auto self = weak.lock(); self != nullptr && !error) self->SendIfDue();
  });
}

std::vector<std::shared_ptr<TlsContext>> ReceiversTls(const NotifyOptions& options) {
  std::map<std::string, std::shared_ptr<TlsContext>> by_file;
  std::vector<std::shared_ptr<TlsContext>> contexts;
  for (const ReceiverOptions& receiver : options.receivers) {
    auto& context = by_file[receiver.ca_file];
    if (receiver.url.secure && context == nullptr) context = ClientTls(receiver.ca_file);
    contexts.push_back(context);
  }
  return contexts;
}

std::vector<TestResult> SendTestMessages(const NotifyOptions& options) {
  const Alert test{.labels = {{"alertname", kTestAlert}, {"severity", "warning"}},
                   .fired_at = Now()};
  const auto contexts = ReceiversTls(options);
  boost::asio::io_context loop;
  std::vector<TestResult> results(options.receivers.size());
  for (size_t i = 0; i < results.size(); ++i) {
    const ReceiverOptions& receiver = options.receivers[i];
    HttpCall call = BuildCall(receiver, options, {{test.labels, test}}, Now());
    call.tls = contexts[i];
    StartCall(loop.get_executor(), std::move(call),
              [&results, &receiver, i](const HttpReply& reply) {
                results[i] = {receiver.name, reply.status, Rejection(receiver, reply)};
              });
  }
  loop.run();
  return results;
}

}  // namespace throttlewatch
