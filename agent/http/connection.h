// One TCP connection, with or without TLS, that closes itself at a deadline. Both ends of HTTP use
// it. It belongs to its socket's loop, and its failures throw boost::system::system_error.
#pragma once

#include <boost/asio/awaitable.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/steady_timer.hpp>
#include <memory>
#include <string>
#include <string_view>

namespace boost::beast::http {
template <bool isRequest>
class basic_parser;
}  // namespace boost::beast::http

namespace throttlewatch {

class TlsContext;

template <typename T>
using Task = boost::asio::awaitable<T>;

class Connection : public std::enable_shared_from_this<Connection> {
 public:
  explicit Connection(boost::asio::ip::tcp::socket socket);
  ~Connection();

  boost::asio::ip::tcp::socket& socket() { return socket_; }

  // Replaces any earlier deadline.
  void CloseAfter(std::chrono::steady_clock::duration timeout);
  void Close();
  bool timed_out() const { return timed_out_; }

  // As the server; or with a `host`, as a client that requires a certificate for it.
  Task<void> StartTls(std::shared_ptr<TlsContext> context, std::string host = {});

  // Waits until there is something to read.
  Task<void> Fill();

  Task<void> ReadHead(boost::beast::http::basic_parser<true>& request);
  Task<void> Read(boost::beast::http::basic_parser<false>& response, bool head_only);
  // Goes one step further with a message that is not yet done.
  Task<void> ReadSome(boost::beast::http::basic_parser<true>& request);
  Task<void> ReadSome(boost::beast::http::basic_parser<false>& response);
  Task<void> Write(std::string_view bytes);

  // Says that nothing more will be written, and reads until the other end closes too.
  Task<void> DiscardRest();

 private:
  struct Tls;

  Task<boost::system::error_code> ReadMore();
  template <typename Parser>
  Task<void> Parse(Parser& parser, bool head_only);
  template <typename Parser>
  Task<void> ParseSome(Parser& parser);

  boost::asio::ip::tcp::socket socket_;
  boost::asio::steady_timer deadline_;
  std::unique_ptr<Tls> tls_;
  std::string unread_;
  size_t read_bytes_ = 0;  // how many the last read gave
  bool timed_out_ = false;
};

}  // namespace throttlewatch
