// Calls a function at an interval, on one loop.
#pragma once

#include <boost/asio/io_context.hpp>
#include <boost/asio/steady_timer.hpp>
#include <functional>

#include "common/time.h"

namespace throttlewatch {

class Ticker {
 public:
  Ticker(boost::asio::io_context& loop, Duration interval, std::function<void()> tick)
      : timer_(loop), interval_(interval), tick_(std::move(tick)) {
    Wait();
  }

  // From the next tick on.
  void SetInterval(Duration interval) { interval_ = interval; }

 private:
  void Wait() {
    timer_.expires_after(interval_);
    timer_.async_wait([this](const boost::system::error_code& error) {
      if (error) return;
      tick_();
      Wait();
    });
  }

  boost::asio::steady_timer timer_;
  Duration interval_;
  std::function<void()> tick_;
};

}  // namespace throttlewatch
