// The exact bytes of a response, for each way of marking where its body ends.
#include "http/response_encoder.h"

#include <gmock/gmock.h>

namespace throttlewatch::test {
namespace {

namespace http = boost::beast::http;
using testing::EndsWith;
using testing::HasSubstr;

const std::string kFullPiece(size_t{64} << 10, 'x');

RequestHead MakeRequest(http::verb method, unsigned version = 11) {
  RequestHead request;
  request.method(method);
  request.version(version);
  return request;
}

// A response that streams three full pieces, and counts how many it has been asked for.
WebResponse Streamed(int& pieces) {
  return {.more = [&pieces](std::string& out) {
    out += kFullPiece;
    return ++pieces < 3;
  }};
}

std::string EncodeAll(const RequestHead& request, WebResponse response) {
  ResponseEncoder encoder(request, std::move(response), request.version() == 11);
  std::string bytes;
  while (!encoder.done()) bytes += encoder.Next();
  return bytes;
}

TEST(ResponseEncoder, AShortBodyHasALength) {
  EXPECT_EQ(EncodeAll(MakeRequest(http::verb::get),
                      {.status = 503, .body = "busy", .headers = {{"Retry-After", "1"}}}),
            "HTTP/1.1 503 Service Unavailable\r\nContent-Type: text/plain; charset=utf-8\r\n"
            "Cache-Control: no-store\r\nX-Content-Type-Options: nosniff\r\n"
            "Connection: keep-alive\r\nRetry-After: 1\r\nContent-Length: 4\r\n\r\nbusy");
}

TEST(ResponseEncoder, ALongBodyIsChunkedAndReadOnePieceAtATime) {
  int pieces = 0;
  ResponseEncoder encoder(MakeRequest(http::verb::get), Streamed(pieces), true);
  const std::string chunk = "10000\r\n" + kFullPiece + "\r\n";
  EXPECT_THAT(encoder.Next(), EndsWith("Transfer-Encoding: chunked\r\n\r\n" + chunk));
  EXPECT_EQ(pieces, 1);
  EXPECT_EQ(encoder.Next(), chunk);
  EXPECT_EQ(encoder.Next(), chunk + "0\r\n\r\n");
  EXPECT_TRUE(encoder.done());
}

TEST(ResponseEncoder, ALongBodyForHttp10EndsWithTheConnection) {
  int pieces = 0;
  EXPECT_THAT(EncodeAll(MakeRequest(http::verb::get, 10), Streamed(pieces)),
              EndsWith("Connection: close\r\n\r\n" + kFullPiece + kFullPiece + kFullPiece));
}

TEST(ResponseEncoder, HeadGetsTheHeadersOfGetAndNoBody) {
  const RequestHead request = MakeRequest(http::verb::head);
  EXPECT_THAT(EncodeAll(request, {.body = "ok"}), EndsWith("Content-Length: 2\r\n\r\n"));
  int pieces = 0;
  EXPECT_THAT(EncodeAll(request, Streamed(pieces)), EndsWith("Transfer-Encoding: chunked\r\n\r\n"));
  EXPECT_EQ(pieces, 1);
}

TEST(ResponseEncoder, APieceThatGzipOnlyBuffersDoesNotEndTheBody) {
  RequestHead request = MakeRequest(http::verb::get);
  request.set(http::field::accept_encoding, "gzip");
  int pieces = 0;
  ResponseEncoder encoder(request, Streamed(pieces), true);
  EXPECT_THAT(encoder.Next(), HasSubstr("Content-Encoding: gzip\r\n"));
  EXPECT_EQ(encoder.Next(), "");
  EXPECT_THAT(encoder.Next(), EndsWith("\r\n0\r\n\r\n"));
}

}  // namespace
}  // namespace throttlewatch::test
