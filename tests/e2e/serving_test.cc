// What the agent answers over HTTP.
#include <gmock/gmock.h>

#include <csignal>

#include "support/agent.h"
#include "support/http.h"
#include "support/log_lines.h"
#include "support/loopback.h"

namespace throttlewatch::test {
namespace {

const HttpHeaders kAsPrometheus = {{"X-Prometheus-Scrape-Timeout-Seconds", "10"}};

constexpr std::string_view kEveryEvent = R"(
{"event":"api_request","service":"s","api":"a","status":200,"duration_ms":120,"batch_size":50}
{"event":"api_request","service":"s","api":"a","status":429,"request_id":"r1"}
{"event":"rate_limit_hit","service":"s","api":"a","request_id":"r1","retry_after":12,"limit":1000,"remaining":0,"reset":30}
{"event":"api_request","service":"s","api":"a","status":500,"attempt":2,"request_id":"r1"}
{"event":"retry_exhausted","service":"s","api":"a"}
{"event":"api_request","service":"s","api":"a","status":200}
{"event":"queue_backlog","service":"s","queue":"q","depth":7}
{"event":"cache_hit","service":"s","cache":"c","event_count":3}
{"event":"cache_miss","service":"s","cache":"c"}
{"event":"worker_started"}
{"event":"cut sho
)";

TEST(Serving, EveryKindOfEventReachesItsMetricAndPromtoolFindsNoFault) {
  const TempDir dir;
  WriteFile(dir / "app.log", kEveryEvent);
  const Agent agent(dir, {"--from-start", "app.log"});
  ASSERT_TRUE(agent.Shows("lines_total", {}, 11));

  HttpReply reply = HttpGet(agent.http_port(), "/metrics");
  EXPECT_EQ(reply.headers["content-type"], "text/plain; version=0.0.4; charset=utf-8");
  const Finished promtool = RunCommand({"promtool", "check", "metrics"}, reply.body);
  EXPECT_EQ(promtool.status, 0) << promtool.out << promtool.err;

  const Samples samples = ParseExposition(reply.body);
  const std::map<std::string, double> expected = {{"requests_total", 4},
                                                  {"rate_limited_total", 1},
                                                  {"rate_limited_ratio", 0.25},
                                                  {"retries_total", 1},
                                                  {"retries_exhausted_total", 1},
                                                  {"batch_items_total", 50},
                                                  {"quota_limit", 1000},
                                                  {"quota_remaining", 0},
                                                  {"retry_after_seconds_sum", 12},
                                                  {"queue_backlog", 7},
                                                  {"cache_hit_ratio", 0.75},
                                                  {"build_info", 1},
                                                  {"request_duration_seconds_count", 1}};
  for (const auto& [name, value] : expected) EXPECT_EQ(samples.Sum(name), value) << name;
  EXPECT_EQ(samples.Sum("lines_total", {{"result", "ignored"}}), 1);
  EXPECT_EQ(samples.Sum("lines_total", {{"result", "malformed"}}), 1);
  EXPECT_GT(samples.Sum("process_resident_memory_bytes"), 0);
}

TEST(Serving, CompressesOnlyOnRequest) {
  const TempDir dir;
  const Agent agent(dir);
  SendDatagram(agent.udp_port(), RequestLines("s", "a", 3));
  ASSERT_TRUE(agent.Shows("requests_total", {}, 3));
  EXPECT_FALSE(HttpGet(agent.http_port(), "/metrics").headers.contains("content-encoding"));

  HttpReply reply = HttpGet(agent.http_port(), "/metrics", {{"Accept-Encoding", "gzip"}});
  EXPECT_EQ(reply.headers["content-encoding"], "gzip");
  const Finished gzip = RunCommand({"gzip", "--decompress"}, reply.body);
  ASSERT_EQ(gzip.status, 0) << gzip.err;
  EXPECT_EQ(ParseExposition(gzip.out).Sum("requests_total"), 3);
}

TEST(Serving, AnswersHealthChecksAndRefusesWhatItDoesNotServe) {
  const TempDir dir;
  const Agent agent(dir);
  EXPECT_EQ(HttpGet(agent.http_port(), "/-/healthy").status, 200);
  EXPECT_EQ(HttpGet(agent.http_port(), "/-/ready").status, 200);
  EXPECT_EQ(HttpGet(agent.http_port(), "/metrics?any=query").status, 200);
  EXPECT_EQ(HttpGet(agent.http_port(), "/nothing").status, 404);
  EXPECT_EQ(HttpPost(agent.http_port(), "/metrics", "").status, 405);
}

TEST(Serving, OutlivesAClientThatDoesNotSpeakHttp) {
  const TempDir dir;
  const Agent agent(dir);
  Connect(Transport::kTcp, agent.http_port()).Write(RequestLine("s", "a"));
  EXPECT_EQ(agent.Scrape().Sum("lines_total"), 0);
}

TEST(Serving, ShowsANewSeriesAsZeroToPrometheusOnceAndNeverToCurl) {
  const TempDir dir;
  const Agent agent(dir);
  const auto as_prometheus = [&] {
    return ParseExposition(HttpGet(agent.http_port(), "/metrics", kAsPrometheus).body);
  };
  SendDatagram(agent.udp_port(), RequestLines("s", "a", 10, 4));
  ASSERT_TRUE(agent.Shows("requests_total", {}, 10));

  const Samples first = as_prometheus();
  EXPECT_EQ(first.Sum("requests_total"), 0);
  EXPECT_EQ(first.Sum("rate_limited_total"), 0);
  EXPECT_EQ(agent.Scrape().Sum("rate_limited_total"), 4);

  SendDatagram(agent.udp_port(), RequestLine("s", "a", 503));
  ASSERT_TRUE(agent.Shows("requests_total", {}, 11));
  const Samples second = as_prometheus();
  EXPECT_EQ(second.Sum("rate_limited_total"), 4);
  EXPECT_EQ(second.Sum("requests_total", {{"code", "200"}}), 6);
  EXPECT_EQ(second.Sum("requests_total", {{"code", "503"}}), 0);
  EXPECT_EQ(as_prometheus().Sum("requests_total"), 11);
}

TEST(Serving, DoesNotShowASeriesAsZeroAgainAfterACrash) {
  const TempDir dir;
  Agent first(dir);
  SendDatagram(first.udp_port(), RequestLines("s", "a", 5));
  ASSERT_TRUE(first.Shows("requests_total", {}, 5));
  for (int i = 0; i < 2; ++i) HttpGet(first.http_port(), "/metrics", kAsPrometheus);
  first.Stop(SIGKILL);

  const Agent second(dir);
  const HttpReply reply = HttpGet(second.http_port(), "/metrics", kAsPrometheus);
  EXPECT_EQ(ParseExposition(reply.body).Sum("requests_total"), 5);
}

// Clients that ask and never read, and clients that never finish asking.
std::vector<Descriptor> StallClients(int port) {
  std::vector<Descriptor> clients;
  for (int i = 0; i < 10; ++i) {
    for (const char* ending : {"\r\n", ""}) {
      clients.push_back(Connect(Transport::kTcp, port));
      clients.back().Write(std::string("GET /metrics HTTP/1.1\r\nHost: localhost\r\n") + ending);
    }
  }
  return clients;
}

int Occurrences(std::string_view text, std::string_view part) {
  int count = 0;
  for (size_t at = 0; (at = text.find(part, at)) != std::string_view::npos; ++at) ++count;
  return count;
}

TEST(Serving, GivesWholeBodiesAtTheCallerCapWhileOtherClientsStall) {
  const TempDir dir;
  std::string lines;
  for (int i = 0; i < 2000; ++i) {
    lines += RequestLine("service-" + std::to_string(i % 4), "api-" + std::to_string(i), 200,
                         R"(,"duration_ms":120)");
  }
  WriteFile(dir / "app.log", lines);
  const Agent agent(dir, {"--from-start", "app.log"});
  ASSERT_TRUE(agent.Shows("requests_total", {}, 2000));

  const std::vector<Descriptor> stalled = StallClients(agent.http_port());
  for (int i = 0; i < 100; ++i) {
    AppendFile(dir / "app.log", RequestLine("service-0", "api-0"));
    const HttpReply reply = HttpGet(agent.http_port(), "/metrics");
    ASSERT_EQ(Occurrences(reply.body, "throttlewatch_rate_limited_total{"), 2000) << "scrape " << i;
    ASSERT_TRUE(reply.body.ends_with('\n'));
    ASSERT_LT(reply.body.size(), 16U << 20);
  }
  EXPECT_TRUE(agent.Shows("requests_total", {}, 2100));
}

}  // namespace
}  // namespace throttlewatch::test
