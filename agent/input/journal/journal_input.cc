#include "input/journal/journal_input.h"

namespace throttlewatch {
namespace {

constexpr auto kJournalPollInterval = std::chrono::milliseconds(200);
constexpr auto kProblemInterval = std::chrono::seconds(5);

}  // namespace

JournalInput::JournalInput(boost::asio::io_context& loop, std::unique_ptr<JournalFollower> follower,
                           Owner owner)
    : follower_(std::move(follower)), owner_(std::move(owner)), timer_(loop) {
  Work();
  Schedule();
}

void JournalInput::Work() {
  owner_.clock();
  owner_.activity->Begin(follower_->position().input);
  std::string problem = problem_;
  try {
    has_backlog_ = follower_->Turn();
    if (const auto now = std::chrono::steady_clock::now(); now >= next_look_for_problems_) {
      next_look_for_problems_ = now + kProblemInterval;
      problem = Journal::FindProblem(follower_->selection().directory);
    }
  } catch (const UserError& error) {
    has_backlog_ = false;
    problem = error.what();
  }
  owner_.activity->End();
  if (problem != problem_ && !problem.empty()) owner_.notices(Level::kWarning, problem);
  problem_ = std::move(problem);
}

// One turn at a time, so that the loop's other work gets in between.
void JournalInput::Schedule() {
  timer_.expires_after(has_backlog_ ? std::chrono::milliseconds(0) : kJournalPollInterval);
  timer_.async_wait([this, alive = std::weak_ptr(alive_)](const boost::system::error_code& error) {
    if (error || alive.expired()) return;
    Work();
    if (!has_backlog_) owner_.on_caught_up();
    Schedule();
  });
}

InputStatus JournalInput::Status() const {
  InputStatus status{.input = follower_->position().input, .files = problem_.empty() ? 1U : 0U};
  if (!problem_.empty()) {
    status.errors = 1;
    status.problems.push_back(problem_);
  }
  return status;
}

}  // namespace throttlewatch
