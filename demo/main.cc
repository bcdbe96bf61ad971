// Tells the story: starts the provider, the agent and both clients, tightens the limit, and prints
// what the agent counted.
#include <fmt/format.h>

#include <cstdio>

#include "common/notice.h"
#include "common/text.h"
#include "demo/clients.h"
#include "demo/provider.h"
#include "demo/watcher.h"
#include "offline/print/table.h"

namespace throttlewatch::demo {
namespace {

using namespace std::chrono_literals;

void Print(std::FILE* stream, const std::string& text) {
  std::fputs(text.c_str(), stream);
  std::fflush(stream);
}

std::string RefusedShare(const Counts& counts) {
  return FormatPercent(static_cast<double>(counts.rate_limited) /
                       static_cast<double>(std::max<uint64_t>(counts.requests, 1)));
}

std::string Progress(const Counts& counts) {
  return fmt::format("{:>5} done, {:>5} refused", FormatCount(counts.tasks_done),
                     RefusedShare(counts));
}

std::string Spell(const Counts& counts) {
  return fmt::format(R"("tasks_done":{},"requests":{},"rate_limited":{})", counts.tasks_done,
                     counts.requests, counts.rate_limited);
}

class Demo {
 public:
  explicit Demo(Story story) : story_(std::move(story)) {}

  void Run() {
    Introduce();
    Play();
    const Scrape scrape = FinalScrape();
    if (story_.json) return Print(stdout, Json(scrape));
    Narrate("\nFrom the agent's /metrics, and equal to the provider's own counts:\n\n" +
            Figures(scrape));
    Narrate("$ throttlewatch report clients.log\n");
    Print(stdout, watcher_.Report());
  }

 private:
  void Narrate(const std::string& line) const { Print(story_.json ? stderr : stdout, line + "\n"); }

  void Introduce() const {
    Narrate(
        fmt::format("Status page: {}  (until the demo ends; Ctrl-C stops it)\n", watcher_.url()));
    Narrate(fmt::format(
        "Two clients each get {} tasks, {} a second: look up a customer, then create a report.\n"
        "  naive      looks up every time, and retries at once, up to 5 attempts\n"
        "  resilient  uses throttlewatch::client: a cache, a paced queue, and Retry-After\n"
        "The provider ({}) allows each {} requests in {}s, and will tighten that at {}.\n",
        FormatCount(story_.tasks()), kTasksPerSecond, story_.limiter, kFirstLimit,
        kLimitWindow.count(), FormatSpan(Seconds(story_.tightens_after()))));
  }

  void Play() {
    constexpr auto kProgressEvery = 4s;
    const Time start = client::SystemClock().Now();
    const NaiveClient naive(story_.tasks(), provider_.url(), watcher_.log_path());
    const ResilientClient resilient(story_.tasks(), provider_.url(), watcher_.log_path());
    bool tightened = false;
    for (Duration next = kProgressEvery; !naive.finished() || !resilient.finished(); Pause(50ms)) {
      const Duration elapsed = client::SystemClock().Now() - start;
      const std::string stamp = fmt::format("{:4.0f}s", Seconds(elapsed));
      if (elapsed >= next) {
        next += kProgressEvery;
        const Scrape scrape = watcher_.Metrics();
        Narrate(fmt::format(
            "{}  naive {}  |  resilient {}, {} queued", stamp, Progress(scrape.CountsOf(kNaive)),
            Progress(scrape.CountsOf(kResilient)), FormatCount(resilient.backlog())));
      }
      if (!tightened && elapsed >= story_.tightens_after()) {
        tightened = true;
        provider_.Tighten();
        Narrate(fmt::format("{}  The provider tightens its limit to {} requests in {}s.", stamp,
                            kTightLimit, kLimitWindow.count()));
      }
    }
  }

  // The agent may not have read the last lines yet.
  Scrape FinalScrape() {
    for (const Time deadline = client::SystemClock().Now() + 10s;; Pause(100ms)) {
      Scrape scrape = watcher_.Metrics();
      std::string differences;
      for (const std::string_view name : {kNaive, kResilient}) {
        if (scrape.CountsOf(name) == provider_.CountsOf(name)) continue;
        differences += fmt::format("; for {}, the agent has {} and the provider {}", name,
                                   Spell(scrape.CountsOf(name)), Spell(provider_.CountsOf(name)));
      }
      if (differences.empty()) return scrape;
      if (client::SystemClock().Now() > deadline) {
        throw std::runtime_error("the counts differ" + differences);
      }
    }
  }

  std::string Json(const Scrape& scrape) const {
    const auto member = [&](std::string_view name) {
      return fmt::format(R"("{}":{{"tasks":{},{},"quota_used":{:.3f}}})", name, story_.tasks(),
                         Spell(scrape.CountsOf(name)), provider_.QuotaUsed(name));
    };
    return fmt::format("{{{},{}}}\n", member(kNaive), member(kResilient));
  }

  std::string Figures(const Scrape& scrape) const {
    Table table(
        {Table::kLeft, Table::kRight, Table::kRight, Table::kRight, Table::kRight, Table::kRight});
    table.Add({"client", "tasks", "done", "requests", "rate limited", "ratio"});
    for (const std::string_view name : {kNaive, kResilient}) {
      const Counts counts = scrape.CountsOf(name);
      table.Add({std::string(name), FormatCount(story_.tasks()), FormatCount(counts.tasks_done),
                 FormatCount(counts.requests), FormatCount(counts.rate_limited),
                 RefusedShare(counts)});
    }
    return fmt::format("{}\nThe resilient client used {:.0f}% of the tightened quota.\n",
                       table.Render(), provider_.QuotaUsed(kResilient) * 100);
  }

  const Story story_;
  Provider provider_{story_};
  ScratchFolder folder_;
  Watcher watcher_{folder_.path()};
};

int Main(std::span<char*> arguments) {
  // The agent is not a service of whoever started the demo.
  unsetenv("NOTIFY_SOCKET");
  HoldSignals();
  try {
    if (auto story = ReadArguments(arguments)) Demo(std::move(*story)).Run();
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

int main(int argc, char** argv) { return throttlewatch::demo::Main({argv + 1, argv + argc}); }
