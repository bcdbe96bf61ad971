// Drives a Tailer from an Asio loop. Polling decides what has changed, and inotify makes that
// sooner. Where inotify sees every change, polls become as rare as it takes to keep them cheap.
// Ingest thread only.
#pragma once

#include <boost/asio/io_context.hpp>
#include <boost/asio/steady_timer.hpp>
#include <map>

#include "input/file/tailer.h"
#include "input/input.h"
#include "input/readiness.h"

namespace throttlewatch {

class FileInput final : public Input {
 public:
  // Takes its first look before it returns. `tailer` must outlive it. `on_caught_up` is called
  // whenever there is nothing left to read.
  FileInput(boost::asio::io_context& loop, Tailer& tailer, ArrivalClock clock,
            std::function<void()> on_caught_up);

  // Looks now, as after a change of inputs.
  void Poll();

  void AddTotals(InputTotals& totals) override { totals.gaps += tailer_.gaps(); }

 private:
  void SchedulePoll(std::chrono::steady_clock::time_point when);
  void PollSoon();
  void PollOften();
  bool Watch();
  void AwaitEvents();
  void ReadEvents();
  void Work();

  Tailer& tailer_;
  ArrivalClock clock_;
  std::function<void()> on_caught_up_;
  Descriptor inotify_;
  Readiness readiness_;
  boost::asio::steady_timer poll_timer_;
  boost::asio::steady_timer nap_;
  std::chrono::steady_clock::time_point next_poll_allowed_;
  std::map<int, std::string> watches_;
  std::set<int> remote_watches_;  // they miss what other hosts write
  bool working_ = false;
};

}  // namespace throttlewatch
