// One TCP connection, with or without TLS, that closes itself at a deadline. The HTTP client and
// the server both use it. Use it only on the thread that runs its socket's event loop. Network and
// parsing failures throw boost::system::system_error.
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

  // Performs the TLS handshake. With no `host` it acts as the server. With one it acts as the
  // client, and throws std::runtime_error unless the peer's certificate is valid for that host.
  Task<void> StartTls(std::shared_ptr<TlsContext> context, std::string host = {});

  // Waits until there is something to read.
  Task<void> WaitForData();

  Task<void> ReadHead(boost::beast::http::basic_parser<true>& request);
  Task<void> Read(boost::beast::http::basic_parser<false>& response, bool head_only);
  // Parses buffered bytes, or reads more, for a message that is not complete. Call it in a loop.
  Task<void> ReadSome(boost::beast::http::basic_parser<true>& request);
  Task<void> ReadSome(boost::beast::http::basic_parser<false>& response);
  Task<void> Write(std::string_view bytes);

  // Shuts down the sending side, then reads and discards until the peer closes the connection.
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
  std::string unparsed_;  // received, but not yet consumed by a parser
  size_t last_read_bytes_ = 0;
  bool timed_out_ = false;
};

}  // namespace throttlewatch
