#include "bench/load/shapes.h"

#include <fmt/format.h>

#include <array>
#include <string_view>

#include "bench/load/host_lines.h"

namespace throttlewatch::bench {
namespace {

using Kind = Record::Kind;

struct KindNames {
  std::string_view level;
  std::string_view event;
};

// In the order of Kind.
constexpr auto kKindNames = std::to_array<KindNames>({
    {"INFO", "api_request"},
    {"WARN", "rate_limit_hit"},
    {"DEBUG", "cache_hit"},
    {"DEBUG", "cache_miss"},
    {"INFO", "queue_backlog"},
    {"INFO", "job_progress"},
});
constexpr std::array kNouns = {"report", "user", "file", "embed", "chat"};
constexpr std::array kVerbs = {"create", "get", "list", "delete"};
static_assert(kNouns.size() * kVerbs.size() == kApis);

std::string Timestamp(const Record& record) {
  const int64_t seconds = record.milliseconds / 1000;
  return fmt::format("2027-01-02T{:02}:{:02}:{:02}.{:03}", seconds / 3600 % 24, seconds / 60 % 60,
                     seconds % 60, record.milliseconds % 1000);
}

std::string Api(const Record& record) {
  return fmt::format("fable.{}.{}", kNouns[record.api / kVerbs.size()],
                     kVerbs[record.api % kVerbs.size()]);
}

// The members that follow `service`. peers/mtail/json.mtail depends on their order.
std::string NativeMembers(const Record& r) {
  switch (r.kind) {
    case Kind::kRequest:
      return fmt::format(R"("api":"{}","status":200,"attempt":{},"duration_ms":{}.{},)"
                         R"("request_id":"req_{:012x}","limit":1000,"remaining":{})",
                         Api(r), r.attempt, r.amount / 10, r.amount % 10, r.id, r.amount % 1000);
    case Kind::kRefusal:
      return fmt::format(R"("api":"{}","status":429,"retry_after":{},)"
                         R"("request_id":"req_{:012x}","limit":1000,"remaining":0)",
                         Api(r), 1 + r.amount % 30, r.id);
    case Kind::kCacheHit:
    case Kind::kCacheMiss:
      return R"("cache":"entities")";
    case Kind::kBacklog:
      return fmt::format(R"("queue":"reports","depth":{})", r.amount);
    case Kind::kOther:
      break;
  }
  return fmt::format(R"("msg":"rendered a section of the monthly report","job":"job_{:012x}",)"
                     R"("rows":{},"template":"summary")",
                     r.id, r.amount);
}

std::string Native(const Record& r, std::string_view more_members = "") {
  const KindNames& names = kKindNames[static_cast<size_t>(r.kind)];
  return fmt::format(R"({{"ts":"{}Z","level":"{}","event":"{}","service":"svc-{}-worker",{}{}}})",
                     Timestamp(r), names.level, names.event, r.service, NativeMembers(r),
                     more_members);
}

// After the Elastic Common Schema.
std::string Nested(const Record& r) {
  const KindNames& names = kKindNames[static_cast<size_t>(r.kind)];
  const std::string head =
      fmt::format(R"({{"@timestamp":"{}Z","log.level":"{}","service":{{"name":"svc-{}-worker"}},)"
                  R"("event":{{"action":"{}")",
                  Timestamp(r), names.level, r.service, names.event);
  if (r.kind != Kind::kRequest && r.kind != Kind::kRefusal) {
    return fmt::format(R"({}}},"labels":{{{}}}}})", head, NativeMembers(r));
  }
  const bool refused = r.kind == Kind::kRefusal;
  return fmt::format(
      R"({},"duration":{}00000}},"http":{{"request":{{"method":"POST","id":"req_{:012x}"}},)"
      R"("response":{{"status_code":{}}}}},"labels":{{"api":"{}","{}":{},"limit":1000,)"
      R"("remaining":{}}}}})",
      head, r.amount + 1, r.id, refused ? 429 : 200, Api(r), refused ? "retry_after" : "attempt",
      refused ? 1 + r.amount % 30 : r.attempt, refused ? 0 : r.amount % 1000);
}

std::string Docker(const Record& record) {
  std::string escaped;
  for (const char c : Native(record)) {
    if (c == '"') escaped += '\\';
    escaped += c;
  }
  return fmt::format(R"({{"log":"{}\n","stream":"stdout","time":"{}456417Z"}})", escaped,
                     Timestamp(record));
}

// What makes real lines long: many keys of no interest, and a stack trace with escapes.
std::string Bulk() {
  std::string members;
  for (int i = 0; i < 20; ++i) members += fmt::format(R"(,"tag_{0}":"value-of-tag-{0}")", i);
  members += R"(,"stack":")";
  for (int i = 0; i < 19; ++i) {
    members += fmt::format(R"(  File \"/srv/app/reports/render.py\", line {}, in section\n)",
                           100 + 37 * i);
  }
  return members + '"';
}

int StatusOf(const Record& record) { return record.kind == Kind::kRefusal ? 429 : 200; }

// A quarter of the paths end in an id, so that no two of those are alike.
std::string Path(const Record& r) {
  const std::string_view verb = kVerbs[r.api % kVerbs.size()];
  return fmt::format("/v1/{}s/{}{}", kNouns[r.api / kVerbs.size()], verb,
                     verb == "get" ? fmt::format("/{:012x}", r.id) : "");
}

std::string Logfmt(const Record& r) {
  return fmt::format(R"(ts={}Z level=info msg="called the provider" service=svc-{}-worker api={} )"
                     "status={} attempt={} duration={}ms request_id=req_{:012x}",
                     Timestamp(r), r.service, Api(r), StatusOf(r), r.attempt, r.amount, r.id);
}

std::string Httpx(const Record& r) {
  return fmt::format(
      R"({}Z INFO httpx HTTP Request: POST https://api-{}.example.com{} "HTTP/1.1 {}")",
      Timestamp(r), r.service, Path(r),
      r.kind == Kind::kRefusal ? "429 Too Many Requests" : "200 OK");
}

std::string Haproxy(const Record& r) {
  const std::string clock = Timestamp(r).substr(std::string_view("2027-01-02T").size());
  return fmt::format(
      "Jan  2 {} proxy-1 haproxy[812]: 10.0.{}.7:{} [02/Jan/2027:{}] egress api-{}/s1 "
      R"(0/0/1/{}/{} {} {} - - ---- 3/3/1/1/0 0/0 "POST {} HTTP/1.1")",
      clock.substr(0, 8), r.service, 30000 + r.amount, clock, r.service, r.amount, r.amount + 1,
      StatusOf(r), 200 + r.amount, Path(r));
}

std::string Line(const Record& record, Shape shape) {
  static const std::string bulk = Bulk();
  switch (shape) {
    case Shape::kNested:
      return Nested(record);
    case Shape::kDocker:
      return Docker(record);
    case Shape::kCri:
      return fmt::format("{}456417Z stdout F {}", Timestamp(record), Native(record));
    case Shape::kSyslog:
      return fmt::format("{}456+00:00 web-1 svc-{}-worker[4242]: {}", Timestamp(record),
                         record.service, Native(record));
    case Shape::kLong:
      return Native(record, bulk);
    case Shape::kLogfmt:
      return Logfmt(record);
    case Shape::kHttpx:
      return Httpx(record);
    case Shape::kHaproxy:
      return Haproxy(record);
    case Shape::kText:
      return HostLine(record, Timestamp(record));
    case Shape::kCriText:
      return fmt::format("{}456417Z stdout F {}", Timestamp(record),
                         HostLine(record, Timestamp(record)));
    case Shape::kNative:
      break;
  }
  return Native(record);
}

}  // namespace

void AppendLine(const Record& record, Shape shape, std::string& out) {
  out += Line(record, shape);
  out += '\n';
}

}  // namespace throttlewatch::bench
