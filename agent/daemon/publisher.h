// Gives out views of the tally, and sees that no counter is shown before it is saved. It belongs to
// the service loop: it asks the ingest loop for captures, and leaves the disk to threads of its
// own. One capture is under way at a time, and it serves all who asked while the last one was.
// If the ingest loop does not answer, they are given the last view again.
#pragma once

#include <boost/asio/io_context.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>
#include <deque>

#include "daemon/ingest.h"
#include "state/store.h"
#include "status/routes.h"

namespace throttlewatch {

class Publisher {
 public:
  // `store` is null for no state.
  Publisher(boost::asio::io_context& service_loop, boost::asio::io_context& ingest_loop,
            Ingest& ingest, StateStore* store);

  void Request(const ViewRequest& request, ViewCallback callback);

  // They ride along in each capture from now on.
  void SetAlerts(std::shared_ptr<const AlertStatus> alerts) { alerts_ = std::move(alerts); }

  enum class SaveIf { kAnythingChanged, kLinesCouldBeLost };
  void Save(SaveIf condition);

  // For after both loops have stopped: saves once more, and waits for it.
  void Finish();

 private:
  struct Waiter {
    ViewRequest request;
    ViewCallback callback;
  };

  bool RoundHasScraper() const;
  void StartRound();
  void AskForCapture();
  void OnCapture(Capture capture);
  void RepeatLastView();
  void Serve(View given);
  void OnDeadline(uint64_t round);
  void EndRound(uint64_t round);
  void Write(const Capture& capture);
  Capture TakeState();
  void WriteNext();
  void WriteToDisk(const Capture& capture, uint64_t revision);
  bool IsSaved(uint64_t revision) const { return store_ == nullptr || store_->Holds(revision); }

  boost::asio::io_context& service_loop_;
  boost::asio::io_context& ingest_loop_;
  Ingest& ingest_;
  StateStore* store_;

  std::deque<Waiter> waiting_;
  std::vector<Waiter> served_;  // by the round under way
  uint64_t round_ = 0;
  Capture capture_;  // the round's; its revision is 0 until it comes
  boost::asio::steady_timer deadline_;
  bool awaits_capture_ = false;  // perhaps for a round that has ended without it
  std::shared_ptr<const AlertStatus> alerts_ = std::make_shared<AlertStatus>();
  View last_view_;
  View last_scraped_view_;  // unlike a later one, it has been saved

  bool awaits_save_ = false;
  std::optional<SaveIf> save_again_;  // the stricter of those asked for meanwhile
  Capture next_write_;
  bool writing_ = false;
  bool discarding_ = false;
  boost::asio::thread_pool disk_{2};  // one to write, and one to discard while that one hangs
};

}  // namespace throttlewatch
