#include "http/connection.h"

#include <fmt/format.h>

#include <boost/asio/redirect_error.hpp>
#include <boost/asio/ssl.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/beast/http/basic_parser.hpp>
#include <boost/beast/http/error.hpp>

#include "common/notice.h"
#include "http/tls.h"

namespace throttlewatch {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using boost::system::error_code;
using boost::system::system_error;

class TlsContext : public asio::ssl::context {
 public:
  TlsContext() : context(tls) { SSL_CTX_set_min_proto_version(native_handle(), TLS1_2_VERSION); }
};

std::shared_ptr<TlsContext> ServerTls(const std::string& certificate_file,
                                      const std::string& key_file) {
  auto context = std::make_shared<TlsContext>();
  // Without this, OpenSSL would ask the terminal for an encrypted key's password.
  context->set_password_callback(
      [](size_t, asio::ssl::context::password_purpose) { return std::string(); });
  error_code error;
  context->use_certificate_chain_file(certificate_file, error);
  if (error)
    throw UserError(
        fmt::format("cannot use {} as a PEM certificate: {}", certificate_file, error.message()));
  context->use_private_key_file(key_file, asio::ssl::context::pem, error);
  if (error || SSL_CTX_check_private_key(context->native_handle()) != 1) {
    throw UserError(fmt::format("cannot use {} as the unencrypted PEM key of {}: {}", key_file,
                                certificate_file, error ? error.message() : "they do not match"));
  }
  return context;
}

std::shared_ptr<TlsContext> ClientTls(const std::string& ca_file) {
  auto context = std::make_shared<TlsContext>();
  context->set_verify_mode(asio::ssl::verify_peer);
  error_code error;
  if (ca_file.empty()) {
    context->set_default_verify_paths(error);
  } else {
    context->load_verify_file(ca_file, error);
  }
  if (error)
    throw UserError(fmt::format("cannot use {} as PEM authorities: {}", ca_file, error.message()));
  return context;
}

struct Connection::Tls {
  Tls(asio::ip::tcp::socket& socket, std::shared_ptr<TlsContext> settings)
      : context(std::move(settings)), stream(socket, *context) {}

  std::shared_ptr<TlsContext> context;
  asio::ssl::stream<asio::ip::tcp::socket&> stream;
};

Connection::Connection(asio::ip::tcp::socket socket)
    : socket_(std::move(socket)), deadline_(socket_.get_executor()) {}

Connection::~Connection() = default;

void Connection::CloseAfter(std::chrono::steady_clock::duration timeout) {
  deadline_.expires_after(timeout);
  deadline_.async_wait([weak = weak_from_this()](const error_code& error) {
    const auto self = weak.lock();
    if (error || self == nullptr || self->deadline_.expiry() > std::chrono::steady_clock::now())
      return;
    self->timed_out_ = true;
    self->Close();
  });
}

void Connection::Close() {
  error_code ignored;
  socket_.close(ignored);
  deadline_.cancel();
}

Task<void> Connection::StartTls(std::shared_ptr<TlsContext> context, std::string host) {
  tls_ = std::make_unique<Tls>(socket_, std::move(context));
  SSL* ssl = tls_->stream.native_handle();
  if (!host.empty() && X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(ssl), host.c_str()) != 1) {
    SSL_set_tlsext_host_name(ssl, host.c_str());
    SSL_set1_host(ssl, host.c_str());
  }
  error_code error;
  const auto role = host.empty() ? asio::ssl::stream_base::server : asio::ssl::stream_base::client;
  co_await tls_->stream.async_handshake(role, asio::redirect_error(asio::use_awaitable, error));
  if (const auto verdict = SSL_get_verify_result(ssl); verdict != X509_V_OK) {
    throw std::runtime_error(
        fmt::format("bad certificate: {}", X509_verify_cert_error_string(verdict)));
  }
  if (error) throw system_error(error);
}

Task<error_code> Connection::ReadMore() {
  // Reads start small and double while they fill up, because most connections only ever carry a
  // short request and should not each hold a large buffer.
  constexpr size_t kSmallestStep = 4096;
  constexpr size_t kLargestStep = 65536;
  const size_t step = std::clamp(last_read_bytes_ * 2, kSmallestStep, kLargestStep);
  const size_t held = unparsed_.size();
  unparsed_.resize(held + step);
  const auto space = asio::buffer(&unparsed_[held], step);
  error_code error;
  auto token = asio::redirect_error(asio::use_awaitable, error);
  size_t size = 0;
  if (tls_ != nullptr) {
    size = co_await tls_->stream.async_read_some(space, token);
  } else {
    size = co_await socket_.async_read_some(space, token);
  }
  unparsed_.resize(held + size);
  last_read_bytes_ = size;
  co_return error;
}

Task<void> Connection::WaitForData() {
  if (!unparsed_.empty()) co_return;
  if (const error_code error = co_await ReadMore()) throw system_error(error);
}

// Memory use is bounded by the header and body limits that are set on `parser`.
template <typename Parser>
Task<void> Connection::Parse(Parser& parser, bool head_only) {
  co_await WaitForData();
  while (!(head_only ? parser.is_header_done() : parser.is_done())) co_await ParseSome(parser);
}

template <typename Parser>
Task<void> Connection::ParseSome(Parser& parser) {
  error_code error = http::error::need_more;
  if (!unparsed_.empty()) unparsed_.erase(0, parser.put(asio::buffer(unparsed_), error));
  if (error == http::error::need_more) {
    // Beast does not limit the length of a chunk's size line, so a peer could grow this buffer
    // without end.
    constexpr size_t kLongestUnparsed = size_t{256} << 10;
    if (unparsed_.size() > kLongestUnparsed) throw system_error(http::error::header_limit);
    error = co_await ReadMore();
    const bool ended = error == asio::error::eof || error == asio::ssl::error::stream_truncated;
    if (ended && parser.is_header_done()) parser.put_eof(error);
  }
  if (error) throw system_error(error);
}

Task<void> Connection::ReadSome(http::basic_parser<false>& response) { return ParseSome(response); }

Task<void> Connection::ReadSome(http::basic_parser<true>& request) { return ParseSome(request); }

Task<void> Connection::ReadHead(http::basic_parser<true>& request) { return Parse(request, true); }

Task<void> Connection::DiscardRest() {
  socket_.shutdown(asio::socket_base::shutdown_send);
  for (error_code error; !error; unparsed_.clear()) error = co_await ReadMore();
}

Task<void> Connection::Read(http::basic_parser<false>& response, bool head_only) {
  return Parse(response, head_only);
}

Task<void> Connection::Write(std::string_view bytes) {
  while (!bytes.empty()) {
    if (tls_ != nullptr) {
      bytes.remove_prefix(
          co_await tls_->stream.async_write_some(asio::buffer(bytes), asio::use_awaitable));
    } else {
      bytes.remove_prefix(
          co_await socket_.async_write_some(asio::buffer(bytes), asio::use_awaitable));
    }
  }
}

}  // namespace throttlewatch
