#include "daemon/publisher.h"

#include <algorithm>
#include <boost/asio/post.hpp>

namespace throttlewatch {

using boost::asio::post;

namespace {

// Reading pauses for longer than this only to unpack a large archive, or if a file system hangs.
constexpr auto kCapturePatience = std::chrono::milliseconds(500);

}  // namespace

Publisher::Publisher(boost::asio::io_context& service_loop, boost::asio::io_context& ingest_loop,
                     Ingest& ingest, StateStore* store)
    : service_loop_(service_loop),
      ingest_loop_(ingest_loop),
      ingest_(ingest),
      store_(store),
      deadline_(service_loop) {}

void Publisher::Request(const ViewRequest& request, ViewCallback callback) {
  waiting_.push_back({request, std::move(callback)});
  if (served_.empty()) StartRound();
}

// Prometheus and other clients are shown different values for a new series, so they share no round.
void Publisher::StartRound() {
  if (waiting_.empty()) return;
  const bool for_prometheus = waiting_.front().request.for_prometheus;
  const auto others = std::stable_partition(
      waiting_.begin(), waiting_.end(),
      [&](const Waiter& waiter) { return waiter.request.for_prometheus == for_prometheus; });
  std::move(waiting_.begin(), others, std::back_inserter(served_));
  waiting_.erase(waiting_.begin(), others);
  if (last_view_.snapshot != nullptr) {
    const bool is_stuck = !ingest_.activity().StuckInput(kCapturePatience).empty();
    deadline_.expires_after(is_stuck ? Duration{} : kCapturePatience);
    deadline_.async_wait([this, round = round_](const boost::system::error_code& error) {
      if (!error && round == round_ && capture_.revision == 0) RepeatLastView();
    });
  }
  if (!awaits_capture_) AskForCapture();
}

bool Publisher::RoundHasScraper() const {
  return std::any_of(served_.begin(), served_.end(), [](const Waiter& waiter) {
    return waiter.request.save_deadline > Duration{};
  });
}

void Publisher::AskForCapture() {
  using enum Ingest::Audience;
  const auto audience = served_.front().request.for_prometheus ? kPrometheus
                        : RoundHasScraper()                    ? kScraper
                                                               : kNoScraper;
  awaits_capture_ = true;
  post(ingest_loop_, [this, audience, round = round_, alerts = alerts_] {
    ingest_.SetAlerts(alerts);
    Capture capture = ingest_.Take(
        audience, [&](uint64_t revision) { return audience == kNoScraper || IsSaved(revision); });
    post(service_loop_, [this, round, taken = std::move(capture)]() mutable {
      awaits_capture_ = false;
      if (round == round_) return OnCapture(std::move(taken));
      if (taken.state != nullptr) Write(taken);
      if (!served_.empty()) AskForCapture();
    });
  });
}

void Publisher::RepeatLastView() {
  View view = RoundHasScraper() ? last_scraped_view_ : last_view_;
  view.alerts = alerts_;
  view.stuck_input = ingest_.activity().StuckInput();
  Serve(std::move(view));
}

void Publisher::OnCapture(Capture capture) {
  capture_ = std::move(capture);
  if (capture_.state == nullptr) return EndRound(round_);
  Duration deadline = Duration::max();
  for (const Waiter& waiter : served_) {
    if (waiter.request.save_deadline > Duration{})
      deadline = std::min(deadline, waiter.request.save_deadline);
  }
  // Once the stale counters are given up there is nothing to wait for, until a save has worked
  // again.
  if (writing_ && !store_->healthy()) deadline = {};
  deadline_.expires_after(deadline);
  deadline_.async_wait([this, round = round_](const boost::system::error_code& error) {
    if (!error) OnDeadline(round);
  });
  Write(capture_);
}

void Publisher::OnDeadline(uint64_t round) {
  if (round != round_) return;
  // On a disk that hangs, giving them up may hang too. Serving then matters more.
  deadline_.expires_after(std::chrono::milliseconds(500));
  deadline_.async_wait([this, round](const boost::system::error_code& error) {
    if (!error) EndRound(round);
  });
  if (std::exchange(discarding_, true)) return;
  post(disk_, [this, round, revision = capture_.revision] {
    store_->Discard(revision);
    post(service_loop_, [this, round] {
      discarding_ = false;
      EndRound(round);
    });
  });
}

void Publisher::EndRound(uint64_t round) {
  if (round != round_) return;
  View view = std::exchange(capture_, {}).view;
  last_view_ = view;
  if (RoundHasScraper()) last_scraped_view_ = view;
  last_view_.alerts = last_scraped_view_.alerts = nullptr;
  Serve(std::move(view));
}

void Publisher::Serve(View given) {
  ++round_;
  deadline_.cancel();
  const auto view = std::make_shared<View>(std::move(given));
  if (store_ != nullptr) {
    view->state_healthy = store_->healthy();
    view->state_failures = store_->failures();
  }
  const std::vector<Waiter> served = std::exchange(served_, {});
  StartRound();
  for (const Waiter& waiter : served) waiter.callback(view);
}

void Publisher::Save(SaveIf condition) {
  if (store_ == nullptr) return;
  // Each save holds a copy of everything, so they must not pile up in either loop.
  if (awaits_save_) {
    save_again_ = std::min(save_again_.value_or(condition), condition);
    return;
  }
  awaits_save_ = true;
  post(ingest_loop_, [this, condition, alerts = alerts_] {
    ingest_.SetAlerts(alerts);
    const bool can_wait =
        condition == SaveIf::kLinesCouldBeLost && store_->healthy() && !ingest_.HasFleetingLines();
    const bool is_due = !IsSaved(ingest_.Revision()) && !can_wait;
    post(service_loop_, [this, capture = is_due ? TakeState() : Capture{}] {
      awaits_save_ = false;
      if (capture.state != nullptr) Write(capture);
      if (save_again_) Save(*std::exchange(save_again_, std::nullopt));
    });
  });
}

Capture Publisher::TakeState() {
  return ingest_.Take(Ingest::Audience::kNoScraper, [](uint64_t /*revision*/) { return false; });
}

void Publisher::Write(const Capture& capture) {
  next_write_ = {.view = {.alerts = capture.view.alerts},
                 .state = capture.state,
                 .revision = capture.revision};
  if (!writing_) WriteNext();
}

void Publisher::WriteNext() {
  writing_ = next_write_.state != nullptr;
  if (!writing_) return;
  post(disk_, [this, capture = std::exchange(next_write_, {})] {
    WriteToDisk(capture, capture.revision);
    post(service_loop_, [this, revision = capture.revision] {
      WriteNext();
      if (capture_.state != nullptr && revision >= capture_.revision) EndRound(round_);
    });
  });
}

// The alerts are copied only now, so that the saves which wait hold no copy.
void Publisher::WriteToDisk(const Capture& capture, uint64_t revision) {
  SavedState state = std::move(*capture.state);
  state.alerts = *capture.view.alerts;
  state.state_failures = store_->failures();
  store_->Write(state, revision);
}

void Publisher::Finish() {
  disk_.join();
  if (store_ == nullptr) return;
  // Even if nothing has changed, the next start must learn when this run ended.
  const Capture capture = TakeState();
  WriteToDisk(capture, capture.revision + 1);
}

}  // namespace throttlewatch
