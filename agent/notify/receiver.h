// Delivers alerts to one receiver, one message at a time, and retries until it succeeds. Its queue
// holds the latest state of up to kMaxUnsent alerts, so the changes that build up while the
// receiver is down or busy go out together.
//
// If a message is rejected for its content, the next has half as many alerts, and so on until it is
// accepted or has only one. An alert that is rejected by itself goes behind all the others.
//
// It belongs to one event loop, and never blocks it.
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

  // `on_change` is called after each reply, except for a rejection that only halves the message.
  Receiver(const boost::asio::any_io_executor& executor, ReceiverStatus status, NoticeSink notices,
           std::function<void()> on_change);

  // Call it before anything else. A changed receiver is tried at once.
  void Configure(const ReceiverOptions& receiver, const NotifyOptions& options,
                 std::shared_ptr<TlsContext> tls);

  // Call it after each evaluation, to queue and send what has changed. `all` is every current
  // alert, including pending ones.
  void Tell(const std::vector<Alert>& changes, const Alerts& all);

  const ReceiverStatus& status() const { return status_; }

 private:
  // This keeps a message far below the 1 MiB that many servers allow, unless labels are very long.
  static constexpr size_t kMostInMessage = 100;

  // The firing alerts of one of a webhook's two groups; see IsInBillingGroup.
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
  size_t batch_limit_ = SIZE_MAX;    // the most alerts in a message; halved after a rejection
  std::set<AlertLabels> rejected_;   // alerts that were rejected by themselves
  bool waits_for_rejected_ = false;  // the pause is for such an alert, so a new change may end it
  bool url_changed_ = false;         // the URL has changed, so all firing alerts must be sent again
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
  std::string error;  // empty if the message was accepted
};

// Sends every receiver a test message, all at once, and waits for their answers.
std::vector<TestResult> SendTestMessages(const NotifyOptions& options);

}  // namespace throttlewatch
