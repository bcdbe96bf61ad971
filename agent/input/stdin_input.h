// Reads standard input from an Asio loop, whether it is a pipe, a terminal or a file. Ingest thread
// only; it holds at most one line.
#pragma once

#include <boost/asio/steady_timer.hpp>
#include <memory>

#include "common/notice.h"
#include "input/framer.h"
#include "input/input.h"
#include "input/readiness.h"

namespace throttlewatch {

class StdinInput final : public Input {
 public:
  StdinInput(boost::asio::io_context& loop, std::unique_ptr<LineSink> sink, size_t max_line_bytes,
             ArrivalClock clock, NoticeSink notices);

 private:
  void Await();
  void Read();

  std::unique_ptr<LineSink> sink_;
  StreamFramer framer_;
  ArrivalClock clock_;
  NoticeSink notices_;
  Readiness readiness_;
  boost::asio::steady_timer silence_;
};

}  // namespace throttlewatch
