#include "daemon/state_writer.h"

#include <boost/asio/post.hpp>
#include <cassert>

namespace throttlewatch {

void StateWriter::Write(Job job) {
  assert(job.state != nullptr && job.alerts != nullptr);
  assert(!next_ || next_->revision <= job.revision);  // so the job that it replaces is not needed
  next_ = std::move(job);
  if (!writing_) StartNextWrite();
}

void StateWriter::StartNextWrite() {
  writing_ = next_.has_value();
  if (!writing_) return;
  boost::asio::post(threads_, [this, job = *std::exchange(next_, std::nullopt)] {
    WriteOnThisThread(job);
    boost::asio::post(service_loop_, [this] {
      StartNextWrite();
      on_progress_();
    });
  });
}

void StateWriter::WriteOnThisThread(const Job& job) {
  SavedState state = std::move(*job.state);
  state.alerts = *job.alerts;
  state.state_failures = store_.failures();
  store_.Write(state, job.revision);
}

void StateWriter::DiscardOlderThan(uint64_t revision) {
  next_discard_ = revision;
  if (!discarding_) StartNextDiscard();
}

void StateWriter::StartNextDiscard() {
  discarding_ = next_discard_.has_value();
  if (!discarding_) return;
  boost::asio::post(threads_, [this, revision = *std::exchange(next_discard_, std::nullopt)] {
    store_.Discard(revision);
    boost::asio::post(service_loop_, [this] {
      StartNextDiscard();
      on_progress_();
    });
  });
}

void StateWriter::WriteLast(const Job& job) {
  threads_.join();
  WriteOnThisThread(job);
}

}  // namespace throttlewatch
