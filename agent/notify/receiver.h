// Delivers alerts to one receiver, one message at a time, and tries again until it works. It
// belongs to one loop and never blocks it. Its queue holds the latest news of each alert, up to
// kMaxUnsent, so whatever gathers while the receiver is down or busy goes out together.
// A message that is rejected for its content is halved, until the alert at fault is alone. That one
// then waits behind all others.
#pragma once

#include <boost/asio/steady_timer.hpp>
#include <functional>
#include <memory>
#include <random>
#include <set>

#include "common/notice.h"
#include "notify/formats.h"

namespace throttlewatch {

class Receiver : public std::enable_shared_from_this<Receiver> {
 public:
  static constexpr size_t kMaxUnsent = 5000;

  // `on_change` is called when a try ends.
  Receiver(const boost::asio::any_io_executor& executor, ReceiverStatus status, NoticeSink notices,
           std::function<void()> on_change);

  // Call it before anything else. A changed receiver is tried at once.
  void Configure(const ReceiverOptions& receiver, const NotifyOptions& options,
                 std::shared_ptr<TlsContext> tls);

  // After each evaluation. `all` includes pending alerts.
  void Tell(const std::vector<Alert>& changes, const Alerts& all);

  const ReceiverStatus& status() const { return status_; }

 private:
  // It keeps a message far below the 1 MiB that many servers allow, unless labels are very long.
  static constexpr size_t kMostInMessage = 100;

  // What is firing in one of a webhook's groups.
  struct Group {
    size_t size = 0;
    Alerts first;  // up to kMostInMessage
  };

  Group& GroupOf(const Alert& alert) { return groups_[IsInBillingGroup(alert) ? 1 : 0]; }
  Alerts NextBatch() const;
  void SendIfDue();
  void OnReply(const Alerts& sent, size_t size, const HttpReply& reply);
  void Pause(Duration span);

  ReceiverOptions receiver_;
  NotifyOptions options_;
  const Format* format_ = nullptr;
  std::shared_ptr<TlsContext> tls_;
  NoticeSink notices_;
  std::function<void()> on_change_;

  ReceiverStatus status_;
  boost::asio::steady_timer pause_;
  std::array<Group, 2> groups_;
  size_t batch_limit_ = SIZE_MAX;
  std::set<AlertLabels> rejected_;   // of those that are unsent
  bool waits_for_rejected_ = false;  // so the pause need not hold up other alerts
  bool moved_ = false;               // to another URL, which has been told nothing
  bool sending_ = false;
  int failures_in_a_row_ = 0;
  std::chrono::steady_clock::time_point next_refresh_;
  std::minstd_rand random_{std::random_device()()};
};

// The TLS settings of each of the receivers, or null for plain HTTP. Throws UserError.
std::vector<std::shared_ptr<TlsContext>> ReceiversTls(const NotifyOptions& options);

struct TestResult {
  std::string receiver;
  int status = 0;
  std::string error;  // empty if it was taken
};

// Sends every receiver a test message, all at once, and waits for their answers.
std::vector<TestResult> SendTestMessages(const NotifyOptions& options);

}  // namespace throttlewatch
