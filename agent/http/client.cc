#include "http/client.h"

#include <fmt/format.h>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <future>
#include <thread>

#include "common/refusal.h"
#include "common/text.h"
#include "http/base64.h"
#include "http/connection.h"
#include "http/tls.h"

namespace throttlewatch {
namespace {

using ResponseParser = boost::beast::http::response_parser<boost::beast::http::string_body>;

using boost::asio::use_awaitable;
using boost::asio::ip::tcp;

// Asio resolves all names on one thread, and waits for it at exit. With a thread for each, a name
// server that is dead for one receiver holds up neither another receiver nor a stop.
Task<std::vector<tcp::endpoint>> Resolve(const Address& address, const Connection& connection) {
  std::packaged_task look_up([address] {
    boost::asio::io_context loop;
    std::vector<tcp::endpoint> endpoints;
    boost::system::error_code not_found;
    for (const auto& found :
         tcp::resolver(loop).resolve(address.host, std::to_string(address.port), {}, not_found)) {
      endpoints.push_back(found);
    }
    return endpoints;
  });
  auto result = look_up.get_future();
  std::thread(std::move(look_up)).detach();
  boost::asio::steady_timer pause(co_await boost::asio::this_coro::executor);
  while (result.wait_for(std::chrono::seconds(0)) != std::future_status::ready) {
    if (connection.timed_out()) co_return std::vector<tcp::endpoint>();
    pause.expires_after(std::chrono::milliseconds(2));
    co_await pause.async_wait(use_awaitable);
  }
  co_return result.get();
}

Task<void> Connect(Connection& connection, const Address& address, const char* what,
                   Duration timeout) {
  const std::vector<tcp::endpoint> endpoints = co_await Resolve(address, connection);
  if (endpoints.empty())
    throw std::runtime_error(fmt::format("the name of the {} does not resolve", what));
  boost::system::error_code error;
  for (const tcp::endpoint& endpoint : endpoints) {
    if (connection.timed_out()) break;
    connection.socket().close(error);
    // An address that does not answer must leave time for the others.
    constexpr Duration kLongestTry = std::chrono::seconds(2);
    const auto trying = std::make_shared<boost::asio::steady_timer>(
        connection.socket().get_executor(),
        std::min(kLongestTry, timeout / (std::ssize(endpoints) + 1)));
    if (&endpoint != &endpoints.back()) {
      trying->async_wait(
          [&connection, still_trying = std::weak_ptr(trying)](boost::system::error_code ignored) {
            if (!still_trying.expired()) connection.socket().cancel(ignored);
          });
    }
    co_await connection.socket().async_connect(endpoint,
                                               boost::asio::redirect_error(use_awaitable, error));
    if (!error) co_return;
  }
  throw std::runtime_error(fmt::format("cannot connect to the {}: {}", what, error.message()));
}

// An error's body often gives its cause, but the reply must not be lost if it is long or cut short.
Task<void> ReadStartOfBody(Connection& connection, ResponseParser& parser) {
  constexpr size_t kEnoughBytes = 4096;
  try {
    while (!parser.is_done() && parser.get().body().size() < kEnoughBytes) {
      co_await connection.ReadSome(parser);
    }
  } catch (const boost::system::system_error&) {
    // The status and headers stand without it.
  }
}

Task<HttpReply> Exchange(Connection& connection, std::string request, bool head_only) {
  constexpr uint32_t kMostBytes = 65536;
  co_await connection.Write(request);
  HttpReply reply;
  while (reply.status < 200) {
    ResponseParser parser;
    parser.header_limit(kMostBytes);
    parser.body_limit(head_only ? UINT64_MAX : kMostBytes);
    co_await connection.Read(parser, head_only);
    if (head_only && parser.get().result_int() >= kFirstErrorStatus) {
      co_await ReadStartOfBody(connection, parser);
    }
    reply = {{}, static_cast<int>(parser.get().result_int()), {}, parser.get().body()};
    for (const auto& header : parser.get())
      reply.headers.emplace_back(header.name_string(), header.value());
  }
  co_return reply;
}

std::string ProxyAuthorization(const Url& proxy) {
  return proxy.credentials.empty()
             ? ""
             : "Proxy-Authorization: Basic " + Base64(proxy.credentials) + "\r\n";
}

// `proxy` is one that will read the request, and not only carry it.
std::string FormatRequest(const HttpCall& call, const Url* proxy) {
  const Url& url = call.url;
  HeaderList headers = call.headers;
  const auto add_default = [&headers](const char* name, const std::string& value) {
    if (std::none_of(headers.begin(), headers.end(),
                     [&](const auto& given) { return Fold(given.first) == Fold(name); })) {
      headers.emplace_back(name, value);
    }
  };
  add_default("Host", url.Authority());
  add_default("User-Agent", "throttlewatch/" THROTTLEWATCH_VERSION);
  add_default("Accept", "*/*");
  add_default("Connection", "close");
  if (!url.credentials.empty()) add_default("Authorization", "Basic " + Base64(url.credentials));
  if (!call.body.empty() || call.method.starts_with('P'))
    add_default("Content-Length", std::to_string(call.body.size()));

  std::string request = fmt::format("{} {}{} HTTP/1.1\r\n{}", call.method,
                                    proxy != nullptr ? "http://" + url.Authority() : "", url.target,
                                    proxy != nullptr ? ProxyAuthorization(*proxy) : "");
  for (const auto& [name, value] : headers) request += fmt::format("{}: {}\r\n", name, value);
  return request + "\r\n" + call.body;
}

Task<HttpReply> Perform(HttpCall call) {
  const auto connection =
      std::make_shared<Connection>(tcp::socket(co_await boost::asio::this_coro::executor));
  connection->CloseAfter(call.timeout);
  HttpReply reply;
  try {
    const Url& url = call.url;
    const std::optional<Url> proxy = ProxyFor(url);
    const Address& first_hop = proxy ? proxy->address : url.address;
    co_await Connect(*connection, first_hop, proxy ? "proxy" : "host", call.timeout);
    if (proxy && url.secure) {
      std::string tunnel = fmt::format("CONNECT {0} HTTP/1.1\r\nHost: {0}\r\n{1}\r\n",
                                       FormatAddress(url.address), ProxyAuthorization(*proxy));
      reply = co_await Exchange(*connection, std::move(tunnel), true);
      if (reply.status != 200)
        throw std::runtime_error(fmt::format("the proxy answered HTTP {}", reply.status));
    }
    if (url.secure) {
      if (call.tls == nullptr) call.tls = ClientTls("");
      co_await connection->StartTls(call.tls, url.address.host);
    }
    std::string request = FormatRequest(call, proxy && !url.secure ? &*proxy : nullptr);
    reply = co_await Exchange(*connection, std::move(request), call.head_only);
  } catch (const boost::system::system_error& error) {
    reply = {.error = "the connection failed: " + error.code().message()};
  } catch (const std::runtime_error& error) {
    reply = {.error = error.what()};
  }
  if (connection->timed_out() && reply.status == 0)
    reply.error = "no answer in " + FormatSpan(Seconds(call.timeout));
  connection->Close();
  co_return reply;
}

}  // namespace

std::string_view HttpReply::Header(std::string_view name) const {
  for (const auto& [known, value] : headers) {
    if (Fold(known) == Fold(name)) return value;
  }
  return {};
}

void StartCall(const boost::asio::any_io_executor& executor, HttpCall call,
               std::function<void(HttpReply)> done) {
  boost::asio::co_spawn(
      executor, Perform(std::move(call)),
      [done = std::move(done)](const std::exception_ptr& failure, HttpReply reply) {
        if (failure) reply.error = "an internal error";
        done(std::move(reply));
      });
}

HttpReply Call(HttpCall call) {
  boost::asio::io_context loop;
  HttpReply result;
  StartCall(loop.get_executor(), std::move(call),
            [&result](HttpReply reply) { result = std::move(reply); });
  loop.run();
  return result;
}

}  // namespace throttlewatch
