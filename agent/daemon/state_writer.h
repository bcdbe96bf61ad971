// Saves state on threads of its own, so that a slow or hung disk does not hold up the service loop.
// Call it from the service loop only. It holds at most two states: the one that is being written,
// and the newest of those that came in the meantime.
#pragma once

#include <boost/asio/io_context.hpp>
#include <boost/asio/thread_pool.hpp>
#include <functional>
#include <memory>
#include <optional>

#include "state/store.h"

namespace throttlewatch {

class StateWriter {
 public:
  struct Job {
    std::shared_ptr<SavedState> state;
    std::shared_ptr<const AlertStatus> alerts;  // copied into the state only when it is written
    uint64_t revision = 0;
  };

  // `on_progress` is called on the service loop whenever a write or a discard has ended.
  StateWriter(boost::asio::io_context& service_loop, StateStore& store,
              std::function<void()> on_progress)
      : service_loop_(service_loop), store_(store), on_progress_(std::move(on_progress)) {}

  void Write(Job job);

  // Says that the counters of `revision` are about to be shown although they are not saved, so that
  // the older counters on disk must not be used after a restart. See StateStore::Discard.
  void DiscardOlderThan(uint64_t revision);

  // For after the service loop has stopped: waits for the threads, and then writes on this one.
  void WriteLast(const Job& job);

  bool is_writing() const { return writing_; }
  bool is_discarding() const { return discarding_; }

  // Whether a job is waiting behind another, on a disk whose last save was late or failed.
  bool is_hanging() const { return next_.has_value() && !store_.healthy(); }

  const StateStore& store() const { return store_; }

 private:
  void StartNextWrite();
  void StartNextDiscard();
  void WriteOnThisThread(const Job& job);

  boost::asio::io_context& service_loop_;
  StateStore& store_;
  std::function<void()> on_progress_;
  std::optional<Job> next_;
  bool writing_ = false;
  std::optional<uint64_t> next_discard_;
  bool discarding_ = false;
  boost::asio::thread_pool threads_{2};  // one to write, and one to discard while that one hangs
};

}  // namespace throttlewatch
