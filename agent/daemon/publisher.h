// Gives out views of the tally, and sees that no counter is shown before it is saved. It belongs to
// the service loop: it asks the ingest loop for captures, and leaves the disk to threads of its
// own. One capture is under way at a time, and it serves all who asked while the last one was.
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

  // Saves, if anything has changed.
  void Save();

  // For after both loops have stopped: saves once more, and waits for it.
  void Finish();

 private:
  struct Waiter {
    ViewRequest request;
    ViewCallback callback;
  };

  void StartRound();
  void OnCapture(Capture capture);
  void OnDeadline(uint64_t round);
  void EndRound(uint64_t round);
  void Write(const Capture& capture);
  void WriteNext();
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

  Capture next_write_;
  bool writing_ = false;
  bool discarding_ = false;
  boost::asio::thread_pool disk_{2};  // one to write, and one to discard while that one hangs
};

}  // namespace throttlewatch
