#include "input/stdin_input.h"

#include <poll.h>

#include <boost/asio/post.hpp>

namespace throttlewatch {

StdinInput::StdinInput(boost::asio::io_context& loop, std::unique_ptr<LineSink> sink,
                       size_t max_line_bytes, ArrivalClock clock, NoticeSink notices)
    : sink_(std::move(sink)),
      framer_(max_line_bytes, *sink_),
      clock_(std::move(clock)),
      notices_(std::move(notices)),
      readiness_(loop.get_executor(), STDIN_FILENO),
      silence_(loop) {
  boost::asio::post(loop, [this] { Read(); });
}

void StdinInput::Await() {
  // After this much silence, a whole JSON object counts without its newline.
  constexpr auto kSettleAfter = std::chrono::milliseconds(200);
  readiness_.Await([this] { Read(); });
  silence_.expires_after(kSettleAfter);
  silence_.async_wait([this](const boost::system::error_code& error) {
    if (error) return;
    clock_();
    framer_.Settle();
  });
}

void StdinInput::Read() {
  pollfd ready{.fd = STDIN_FILENO, .events = POLLIN};
  if (poll(&ready, 1, 0) <= 0) return Await();
  clock_();
  const ssize_t size = read(STDIN_FILENO, framer_.space(), kTurnBytes);
  if (size > 0 || (size < 0 && (errno == EINTR || errno == EAGAIN))) {
    framer_.Commit(static_cast<size_t>(std::max<ssize_t>(size, 0)));
    return boost::asio::post(silence_.get_executor(), [this] { Read(); });
  }
  const std::string why = size == 0 ? "ended" : "failed: " + ErrorText(errno);
  framer_.Finish();
  notices_(Level::kInfo, "standard input " + why + "; still serving");
}

}  // namespace throttlewatch
