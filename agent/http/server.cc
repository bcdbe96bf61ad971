#include "http/server.h"

#include <fmt/format.h>
#include <openssl/crypto.h>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <list>
#include <optional>

#include "common/text.h"
#include "http/base64.h"
#include "http/body_reader.h"
#include "http/connection.h"
#include "http/gzip.h"
#include "http/tls.h"

namespace throttlewatch {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using namespace std::chrono_literals;
using Steady = std::chrono::steady_clock;
using HttpRequest = http::request<http::string_body>;

constexpr uint32_t kMaxHeaderBytes = 16384;
constexpr size_t kMaxAgentBytes = 128;
constexpr size_t kPieceBytes = size_t{64} << 10;
constexpr auto kClientPatience = 10s;  // to send a request, or to take a piece of a response
constexpr auto kIdleTime = 75s;        // between requests: longer than a usual scrape interval

std::string_view HeaderText(const HttpRequest& request, const char* name) {
  const auto value = request[name];
  return {value.data(), value.size()};
}

bool IsSecret(std::string_view offered, const std::string& secret) {
  return !secret.empty() && offered.size() == secret.size() &&
         CRYPTO_memcmp(offered.data(), secret.data(), secret.size()) == 0;
}

bool Admits(const WebGuard& guard, std::string_view authorization) {
  if (guard.basic.empty() && guard.bearer.empty()) return true;
  const std::string scheme = Fold(TakeUntil(authorization, ' '));
  return (scheme == "basic" && IsSecret(Trim(authorization), guard.basic)) ||
         (scheme == "bearer" && IsSecret(Trim(authorization), guard.bearer));
}

std::string FormatHead(const WebResponse& response, bool keep_alive) {
  const auto reason = http::obsolete_reason(static_cast<http::status>(response.status));
  std::string head = fmt::format(
      "HTTP/1.1 {} {}\r\nContent-Type: {}\r\nCache-Control: no-store\r\n"
      "X-Content-Type-Options: nosniff\r\nConnection: {}\r\n",
      response.status, std::string(reason), response.content_type,
      keep_alive ? "keep-alive" : "close");
  for (const auto& [name, value] : response.headers) head += fmt::format("{}: {}\r\n", name, value);
  return head + "\r\n";
}

}  // namespace

WebGuard::WebGuard(const WebAccess& options)
    : tls(options.certificate_file.empty() ? nullptr
                                           : ServerTls(options.certificate_file, options.key_file)),
      basic(Base64(options.basic_credentials)),
      bearer(options.bearer_token) {}

// Its coroutines share it, because they are destroyed with the loop and may outlive the server.
class WebServer::Sessions : public std::enable_shared_from_this<Sessions> {
 public:
  Sessions(asio::ip::tcp::acceptor acceptor, WebGuard guard, size_t max_connections,
           WebService service)
      : acceptor_(std::move(acceptor)),
        guard_(std::move(guard)),
        max_connections_(max_connections),
        service_(std::move(service)) {}

  void Start() {
    asio::co_spawn(acceptor_.get_executor(), Accept(shared_from_this()), asio::detached);
  }
  void SetGuard(WebGuard guard) { guard_ = std::move(guard); }

 private:
  struct Client {
    std::shared_ptr<Connection> connection;
    uint64_t number = 0;
    Steady::time_point awaited_since = Steady::time_point::max();  // max: the next move is ours

    void Await(Steady::duration patience) {
      awaited_since = Steady::now();
      connection->CloseAfter(patience);
    }
  };

  Task<void> Accept(std::shared_ptr<Sessions> self) {
    asio::steady_timer pause(acceptor_.get_executor());
    while (true) {
      co_await acceptor_.async_wait(asio::socket_base::wait_read, asio::use_awaitable);
      boost::system::error_code error = asio::error::no_descriptors;
      if (clients_.size() < max_connections_) {
        auto socket =
            co_await acceptor_.async_accept(asio::redirect_error(asio::use_awaitable, error));
        if (!error) {
          const auto client = clients_.insert(
              clients_.end(), {std::make_shared<Connection>(std::move(socket)), ++connections_});
          asio::co_spawn(
              acceptor_.get_executor(), Serve(*client),
              [self, client](const std::exception_ptr&) { self->clients_.erase(client); });
          continue;
        }
      }
      pause.expires_after(DropSlowest() ? 0ms : 50ms);
      co_await pause.async_wait(asio::use_awaitable);
    }
  }

  // So that clients which stall cannot keep Prometheus out.
  bool DropSlowest() {
    const auto slowest = std::min_element(
        clients_.begin(), clients_.end(),
        [](const Client& a, const Client& b) { return a.awaited_since < b.awaited_since; });
    if (slowest == clients_.end() || slowest->awaited_since > Steady::now() - 1s) return false;
    slowest->awaited_since = Steady::time_point::max();
    slowest->connection->Close();
    return true;
  }

  Task<void> Serve(Client& client) {
    Connection& connection = *client.connection;
    connection.socket().set_option(asio::ip::tcp::no_delay(true));
    client.Await(kClientPatience);
    if (guard_.tls != nullptr) co_await connection.StartTls(guard_.tls);
    for (bool keep_alive = true; keep_alive; client.Await(kIdleTime)) {
      co_await connection.Fill();
      client.Await(kClientPatience);
      RequestParser parser;
      parser.header_limit(kMaxHeaderBytes);
      parser.body_limit(UINT64_MAX);  // BodyReader has the limit
      WebResponse response = co_await ReadAndAnswer(client, parser);
      const bool was_read = parser.is_done();
      keep_alive = was_read && parser.get().version() == 11 && parser.keep_alive();
      co_await Send(client, parser.get(), std::move(response), keep_alive);
      if (was_read) continue;
      // Closing with bytes unread would reset the connection, and the client would miss the answer.
      client.Await(kClientPatience);
      co_await connection.DiscardRest();
    }
  }

  Task<WebResponse> ReadAndAnswer(Client& client, RequestParser& parser) {
    WebRequest asked;
    BodyReader body(service_.most_body_bytes, body_bytes_);
    try {
      co_await client.connection->ReadHead(parser);
      asked = Describe(client, parser.get());
      Admit(asked, parser.get());
      if (TakesPost()) asked.body = co_await body.Read(*client.connection, parser);
    } catch (const RefusedRequest& refused) {
      co_return Refuse(asked, refused.status, refused.what());
    } catch (const boost::system::system_error& error) {
      if (error.code().category() != make_error_code(http::error::bad_method).category()) throw;
      const int status = error.code() == http::error::header_limit ? kHeadersTooLarge : kBadRequest;
      co_return Refuse(asked, status, "the request is not valid HTTP/1.1; gRPC is not spoken here");
    }
    client.awaited_since = Steady::time_point::max();
    client.connection->CloseAfter(kClientPatience);
    co_return co_await Handle(std::move(asked));
  }

  bool TakesPost() const { return service_.most_body_bytes > 0; }

  static WebRequest Describe(const Client& client, const HttpRequest& request) {
    const std::string_view target(request.target().data(), request.target().size());
    WebRequest asked;
    asked.path = target.substr(0, target.find('?'));
    asked.scrape_timeout = HeaderText(request, "X-Prometheus-Scrape-Timeout-Seconds");
    asked.client = client.connection->socket().remote_endpoint().address().to_string();
    asked.client += CutUtf8(HeaderText(request, "User-Agent"), kMaxAgentBytes);
    asked.connection = client.number;
    asked.content_type = HeaderText(request, "Content-Type");
    return asked;
  }

  // Throws RefusedRequest.
  void Admit(const WebRequest& asked, const HttpRequest& request) const {
    const http::verb method = request.method();
    const bool is_get = method == http::verb::get || method == http::verb::head;
    if (TakesPost() ? method != http::verb::post : !is_get) {
      throw RefusedRequest(kMethodNotAllowed, "the method is not allowed");
    }
    const bool is_health_check = is_get && asked.path.starts_with("/-/");
    if (!is_health_check && !Admits(guard_, HeaderText(request, "Authorization"))) {
      throw RefusedRequest(kUnauthorized, "the Authorization header is missing or wrong");
    }
  }

  WebResponse Refuse(const WebRequest& asked, int status, const std::string& reason) const {
    WebResponse response =
        service_.refuse ? service_.refuse(asked, status, reason) : WebResponse{.status = status};
    if (status == kMethodNotAllowed) {
      response.headers.emplace_back("Allow", TakesPost() ? "POST" : "GET, HEAD");
    } else if (status == kUnauthorized) {
      response.headers.emplace_back(
          "WWW-Authenticate", guard_.basic.empty() ? "Bearer" : "Basic realm=\"throttlewatch\"");
    }
    return response;
  }

  Task<WebResponse> Handle(WebRequest asked) {
    const auto response = std::make_shared<WebResponse>();
    const auto answered =
        std::make_shared<asio::steady_timer>(acceptor_.get_executor(), Steady::time_point::max());
    // The handler may keep its function on another thread, where a timer must not be destroyed.
    service_.handle(std::move(asked),
                    [response, weak = std::weak_ptr(answered)](WebResponse given) {
                      *response = std::move(given);
                      if (const auto timer = weak.lock())
                        timer->expires_at(Steady::time_point::min());
                    });
    boost::system::error_code cancelled;
    co_await answered->async_wait(asio::redirect_error(asio::use_awaitable, cancelled));
    co_return std::move(*response);
  }

  // A body of one piece has a length. A longer one is chunked, or for HTTP/1.0 ends with the
  // connection.
  static Task<void> Send(Client& client, const HttpRequest& request, WebResponse response,
                         bool keep_alive) {
    std::optional<Gzip> gzip;
    const bool has_body = !response.body.empty() || response.more;
    if (response.status == kOk && has_body && AcceptsGzip(HeaderText(request, "Accept-Encoding"))) {
      gzip.emplace();
      response.headers.emplace_back("Content-Encoding", "gzip");
    }
    bool more = static_cast<bool>(response.more);
    bool chunked = false;
    for (bool first = true; first || more; first = false) {
      std::string piece = std::exchange(response.body, {});
      while (more && piece.size() < kPieceBytes) more = response.more(piece);
      if (gzip) piece = gzip->Compress(std::move(piece), !more);
      std::string out;
      if (first) {
        chunked = more && request.version() == 11;
        if (chunked) response.headers.emplace_back("Transfer-Encoding", "chunked");
        if (!more) response.headers.emplace_back("Content-Length", std::to_string(piece.size()));
        out = FormatHead(response, keep_alive);
      }
      if (request.method() == http::verb::head) {
        more = false;
      } else if (chunked) {
        if (!piece.empty()) out += fmt::format("{:x}\r\n{}\r\n", piece.size(), piece);
        if (!more) out += "0\r\n\r\n";
      } else {
        out += piece;
      }
      client.Await(kClientPatience);
      co_await client.connection->Write(out);
      client.awaited_since = Steady::time_point::max();
    }
  }

  asio::ip::tcp::acceptor acceptor_;
  WebGuard guard_;
  size_t max_connections_;
  WebService service_;
  size_t body_bytes_ = 0;  // of all the requests in hand
  std::list<Client> clients_;
  uint64_t connections_ = 0;
};

WebServer::WebServer(asio::ip::tcp::acceptor acceptor, WebGuard guard, size_t max_connections,
                     WebService service)
    : sessions_(std::make_shared<Sessions>(std::move(acceptor), std::move(guard), max_connections,
                                           std::move(service))) {}

void WebServer::Start() { sessions_->Start(); }
void WebServer::SetGuard(WebGuard guard) { sessions_->SetGuard(std::move(guard)); }

}  // namespace throttlewatch
