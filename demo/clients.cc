#include "demo/clients.h"

#include <fmt/format.h>

#include "http/client.h"

namespace throttlewatch::demo {
namespace {

constexpr int kNaiveThreads = 24;
constexpr int kNaiveAttempts = 5;

// Even creating a report is a GET, because the provider reuses the agent's HTTP server, which
// accepts either GET or POST but not both.
client::Call MakeCall(const std::string& account_url, std::string_view api, int task) {
  const auto send = [account_url](const client::Call& call) {
    HttpCall request{.url = ParseUrl(account_url + call.api)};
    if (!call.read_only) request.headers.emplace_back("Idempotency-Key", call.idempotency_key);
    HttpReply reply = Call(std::move(request));
    return client::Response{reply.status, std::move(reply.headers), std::move(reply.body)};
  };
  const bool look_up = api == kLookUpApi;
  return {.api = std::string(api),
          .send = send,
          .read_only = look_up,
          .idempotency_key = look_up ? "" : fmt::format("report-{}", task),
          .request_id = fmt::format("{}-{}", look_up ? "customer" : "report", task)};
}

}  // namespace

std::optional<int> Arrivals::Next() {
  const int task = next_++;
  if (task >= tasks_) return std::nullopt;
  client::SystemClock().SleepUntil(start_ + FromSeconds(1.0 * task / kTasksPerSecond));
  return task;
}

NaiveClient::NaiveClient(int tasks, const std::string& provider_url, const std::string& log_path)
    : url_(fmt::format("{}/{}/", provider_url, kNaive)),
      events_(std::string(kNaive), client::FileSink(log_path)),
      arrivals_(tasks),
      working_(kNaiveThreads) {
  for (int i = 0; i < kNaiveThreads; ++i) {
    threads_.emplace_back([this] {
      while (const auto task = arrivals_.Next()) {
        if (CallWithRetries(kLookUpApi, *task)) CallWithRetries(kCreateApi, *task);
      }
      events_.Flush();
      --working_;
    });
  }
}

NaiveClient::~NaiveClient() { arrivals_.Cancel(); }

// The naive client uses the library only to write its log, and not to pace or retry.
bool NaiveClient::CallWithRetries(std::string_view api, int task) {
  client::Clock& clock = client::SystemClock();
  const client::Call call = MakeCall(url_, api, task);
  for (int attempt = 1; attempt <= kNaiveAttempts; ++attempt) {
    const Time start = clock.Now();
    const client::Response response = call.send(call);
    events_.Attempted(call, attempt, response.status, client::ReadLimits(response, clock.Date()),
                      clock.Now() - start);
    if (response.status == 200) return true;
  }
  events_.GaveUp(call);
  return false;
}

ResilientClient::ResilientClient(int tasks, const std::string& provider_url,
                                 const std::string& log_path)
    : url_(fmt::format("{}/{}/", provider_url, kResilient)),
      events_(std::string(kResilient), client::FileSink(log_path)),
      arrivals_(tasks),
      customers_({.name = "customers", .ttl = std::chrono::hours(1)}, {&events_}),
      queue_({.name = "reports", .pace = {.rate = 2 * kTasksPerSecond}}, {&events_}),
      thread_([this] { Work(); }) {}

ResilientClient::~ResilientClient() {
  arrivals_.Cancel();
  static_cast<void>(queue_.Stop());  // calls are left only if the demo was interrupted
}

void ResilientClient::Work() {
  while (const auto task = arrivals_.Next()) {
    const auto customer = customers_.Get(*task % kCustomers, [&]() -> std::optional<std::string> {
      const client::Outcome outcome = queue_.Submit(MakeCall(url_, kLookUpApi, *task)).get();
      return outcome.ok() ? std::optional(outcome.response.body) : std::nullopt;
    });
    if (customer) queue_.Submit(MakeCall(url_, kCreateApi, *task));
  }
  queue_.Drain();
  events_.Flush();
  finished_ = true;
}

}  // namespace throttlewatch::demo
