// The demo program. It starts the provider, the agent and both clients, lowers the limit partway
// through, and prints what the agent counted.
#include <fmt/format.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <cmath>
#include <cstdio>

#include "common/notice.h"
#include "common/number.h"
#include "common/text.h"
#include "demo/agent_process.h"
#include "demo/clients.h"
#include "demo/provider.h"
#include "offline/print/json.h"
#include "offline/print/table.h"

namespace throttlewatch::demo {
namespace {

using namespace std::chrono_literals;

void Print(std::FILE* stream, const std::string& text) {
  std::fputs(text.c_str(), stream);
  std::fflush(stream);
}

std::string RefusedShare(const Counts& counts) {
  return FormatPercent(counts.requests > 0 ? Real(counts.rate_limited) / Real(counts.requests) : 0);
}

std::string Progress(const Counts& counts) {
  return fmt::format("{:>5} done, {:>5} refused", FormatCount(counts.tasks_done),
                     RefusedShare(counts));
}

std::string CountsInWords(const Counts& counts) {
  return fmt::format("{} tasks done, {} requests and {} refusals", counts.tasks_done,
                     counts.requests, counts.rate_limited);
}

class Demo {
 public:
  explicit Demo(Settings settings) : settings_(std::move(settings)) {}

  void Run() {
    Introduce();
    RunClients();
    const Scrape scrape = FinalScrape();
    if (settings_.json) return Print(stdout, ResultsJson(scrape));
    Narrate("\nFrom the agent's /metrics, and equal to the provider's own counts:\n\n" +
            ResultsTable(scrape));
    Narrate("$ throttlewatch report clients.log\n");
    Print(stdout, agent_.Report());
  }

 private:
  void Narrate(const std::string& line) const {
    Print(settings_.json ? stderr : stdout, line + "\n");
  }

  void Introduce() const {
    Narrate(fmt::format("Status page: {}  (until the demo ends; Ctrl-C stops it)\n", agent_.url()));
    Narrate(fmt::format(
        "Two clients each get {} tasks, {} a second: look up a customer, then create a report.\n"
        "  naive      looks up every time, and retries at once, up to 5 attempts\n"
        "  resilient  uses throttlewatch::client: a cache, a paced queue, and Retry-After\n"
        "The provider ({}) allows each {} requests in {}s, and will tighten that at {}.\n",
        FormatCount(settings_.tasks()), kTasksPerSecond, settings_.limiter, kFirstLimit,
        kLimitWindow.count(), FormatSpan(Seconds(settings_.tightens_after()))));
  }

  void RunClients() {
    constexpr auto kProgressEvery = 4s;
    const Time start = client::SystemClock().Now();
    const NaiveClient naive(settings_.tasks(), provider_.url(), agent_.log_path());
    const ResilientClient resilient(settings_.tasks(), provider_.url(), agent_.log_path());
    bool tightened = false;
    for (Duration next = kProgressEvery; !naive.finished() || !resilient.finished(); Pause(50ms)) {
      const Duration elapsed = client::SystemClock().Now() - start;
      const std::string stamp = fmt::format("{:4.0f}s", Seconds(elapsed));
      if (elapsed >= next) {
        next += kProgressEvery;
        const Scrape scrape = agent_.Metrics();
        Narrate(fmt::format(
            "{}  naive {}  |  resilient {}, {} queued", stamp, Progress(scrape.CountsOf(kNaive)),
            Progress(scrape.CountsOf(kResilient)), FormatCount(resilient.backlog())));
      }
      if (!tightened && elapsed >= settings_.tightens_after()) {
        tightened = true;
        provider_.Tighten();
        Narrate(fmt::format("{}  The provider tightens its limit to {} requests in {}s.", stamp,
                            kTightLimit, kLimitWindow.count()));
      }
    }
  }

  // Scrapes until the agent's counts equal the provider's, because the agent may not have read the
  // last lines yet. Throws if they still differ after 10 s.
  Scrape FinalScrape() {
    for (const Time deadline = client::SystemClock().Now() + 10s;; Pause(100ms)) {
      Scrape scrape = agent_.Metrics();
      std::string differences;
      for (const std::string_view name : {kNaive, kResilient}) {
        if (scrape.CountsOf(name) == provider_.CountsOf(name)) continue;
        differences += fmt::format("; for {}, the agent has {} and the provider {}", name,
                                   CountsInWords(scrape.CountsOf(name)),
                                   CountsInWords(provider_.CountsOf(name)));
      }
      if (differences.empty()) return scrape;
      if (client::SystemClock().Now() > deadline) {
        throw std::runtime_error("the counts differ" + differences);
      }
    }
  }

  std::string ResultsJson(const Scrape& scrape) const {
    constexpr double kThousandths = 1000;
    Json results;
    for (const std::string_view name : {kNaive, kResilient}) {
      const Counts counts = scrape.CountsOf(name);
      results[std::string(name)] = {
          {"tasks", settings_.tasks()},
          {"tasks_done", counts.tasks_done},
          {"requests", counts.requests},
          {"rate_limited", counts.rate_limited},
          {"quota_used", std::round(provider_.QuotaUsed(name) * kThousandths) / kThousandths}};
    }
    return JsonLine(results) + "\n";
  }

  std::string ResultsTable(const Scrape& scrape) const {
    Table table(
        {Table::kLeft, Table::kRight, Table::kRight, Table::kRight, Table::kRight, Table::kRight});
    table.Add({"client", "tasks", "done", "requests", "rate limited", "ratio"});
    for (const std::string_view name : {kNaive, kResilient}) {
      const Counts counts = scrape.CountsOf(name);
      table.Add({std::string(name), FormatCount(settings_.tasks()), FormatCount(counts.tasks_done),
                 FormatCount(counts.requests), FormatCount(counts.rate_limited),
                 RefusedShare(counts)});
    }
    return fmt::format("{}\nThe resilient client used {:.0f}% of the tightened quota.\n",
                       table.Render(), provider_.QuotaUsed(kResilient) * 100);
  }

  const Settings settings_;
  Provider provider_{settings_};
  ScratchFolder folder_;
  AgentProcess agent_{folder_.path()};
};

int ReadSeconds(std::string_view text) {
  const double seconds = ParseAmount(text);
  if (seconds >= 5 && seconds <= 600 && seconds == std::floor(seconds)) {
    return static_cast<int>(seconds);
  }
  throw UserError(fmt::format("--seconds \"{}\": expected a whole number from 5 to 600", text));
}

// Returns nothing if it printed the help. Throws UserError.
std::optional<Settings> ReadArguments(int argc, char** argv) {
  Settings settings;
  CLI::App program(
      "Runs a rate-limited API, the agent and two clients on loopback, and tightens the limit.",
      "throttlewatch-demo");
  program.option_defaults()->take_last()->disable_flag_override();
  program
      .add_option("--limiter", settings.limiter,
                  "fixed-window (the default), sliding-window, token-bucket or leaky-bucket")
      ->type_name("NAME");
  program.add_flag_callback(
      "--no-remaining", [&settings] { settings.sends_remaining = false; },
      "the provider sends Retry-After, but no X-RateLimit headers");
  program
      .add_option_function<std::string>(
          "--seconds",
          [&settings](const std::string& text) { settings.seconds = ReadSeconds(text); },
          "how long tasks arrive, from 5 to 600 (default 36, or 20 with --json)")
      ->type_name("N");
  program.add_flag("--json", settings.json, "print only the figures on standard output");
  try {
    program.parse(argc, argv);
  } catch (const CLI::Success&) {
    Print(stdout, program.help());
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw UserError(fmt::format("{}; see --help", error.what()));
  }
  if (settings.seconds == 0) settings.seconds = settings.json ? 20 : 36;
  return settings;
}

int Main(int argc, char** argv) {
  // If the demo runs under systemd, the agent that it starts must not report to systemd as though
  // it were the service.
  unsetenv("NOTIFY_SOCKET");
  BlockSignals();
  try {
    if (auto settings = ReadArguments(argc, argv)) Demo(std::move(*settings)).Run();
    return 0;
  } catch (const Interrupted& interrupted) {
    return 128 + interrupted.signal;
  } catch (const std::exception& error) {
    Print(stderr, fmt::format("throttlewatch-demo: {}\n", Trim(error.what())));
    return dynamic_cast<const UserError*>(&error) != nullptr ? 2 : 1;
  }
}

}  // namespace
}  // namespace throttlewatch::demo

int main(int argc, char** argv) { return throttlewatch::demo::Main(argc, argv); }
