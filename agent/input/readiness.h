// Waits in an Asio loop until a descriptor can be read. It uses an epoll set of its own, because
// giving the descriptor to Asio has two drawbacks. Asio would wake the loop for every datagram or
// write, even while the reader is letting them build up. It would also make the descriptor
// non-blocking for every process that shares it. Ingest thread only.
#pragma once

#include <sys/epoll.h>

#include <boost/asio/posix/stream_descriptor.hpp>

namespace throttlewatch {

class Readiness {
 public:
  // A regular file cannot be waited for; it is always ready.
  Readiness(const boost::asio::any_io_executor& executor, int fd)
      : epoll_(executor, epoll_create1(EPOLL_CLOEXEC)), fd_(fd) {}

  template <typename Handler>
  void Await(Handler handler) {
    epoll_event event{.events = EPOLLIN};
    epoll_ctl(epoll_.native_handle(), EPOLL_CTL_ADD, fd_, &event);
    epoll_.async_wait(boost::asio::posix::descriptor_base::wait_read,
                      [this, handler](const boost::system::error_code& error) {
                        if (error) return;
                        epoll_ctl(epoll_.native_handle(), EPOLL_CTL_DEL, fd_, nullptr);
                        handler();
                      });
  }

 private:
  boost::asio::posix::stream_descriptor epoll_;
  int fd_;
};

}  // namespace throttlewatch
