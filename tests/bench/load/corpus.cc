#include "bench/load/corpus.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <random>

#include "bench/load/shapes.h"

namespace throttlewatch::bench {
namespace {

// The standard's distributions differ between libraries, and a seed must give one log everywhere.
class Dice {
 public:
  explicit Dice(uint64_t seed) : engine_(seed) {}

  bool Chance(double share) { return static_cast<double>(engine_() >> 11) * 0x1p-53 < share; }
  int Below(int bound) { return static_cast<int>(engine_() % bound); }

  Record Request(int64_t line) {
    return {.milliseconds = line / 5,
            .service = Below(kServices),
            .api = Below(kApis),
            .id = engine_() >> 16,
            .amount = Below(kAmounts)};
  }

 private:
  std::mt19937_64 engine_;
};

Record::Kind DrawKind(Dice& dice, Mix mix) {
  using enum Record::Kind;
  if (dice.Chance(mix.other)) return kOther;
  if (dice.Chance(mix.refusals)) return kRefusal;
  const int percent = dice.Below(100);
  if (percent < 85 || mix.only_requests) return kRequest;
  if (percent < 98) return dice.Chance(0.7) ? kCacheHit : kCacheMiss;
  return kBacklog;
}

void Tally(const Record& record, Counts& truth) {
  using enum Record::Kind;
  truth.requests += record.kind == kRequest || record.kind == kRefusal;
  truth.refusals += record.kind == kRefusal;
  *truth.retries += record.attempt > 1;
  *truth.cache_lookups += record.kind == kCacheHit || record.kind == kCacheMiss;
}

constexpr Counts kAllKnown = {.retries = 0, .cache_lookups = 0, .malformed = 0};

// One caller's story: a refusal, an early retry that fails, giving up, then a batch that succeeds.
constexpr auto kStory = std::to_array<std::string_view>({
    R"("ts":"2027-01-02T00:00:00.000Z","event":"rate_limit_hit","status":429,"retry_after":12,)"
    R"("limit":1000,"remaining":0,"reset":60)",
    R"("ts":"2027-01-02T00:00:01.000Z","event":"api_request","status":503,"attempt":2)",
    R"("event":"retry_exhausted")",
    R"("event":"api_request","status":200,"attempt":1,"duration_ms":117,"batch_size":20,)"
    R"("limit":1000,"remaining":999,"reset":60)",
    R"("event":"cache_hit","cache":"entities")",
    R"("event":"queue_backlog","queue":"reports","depth":40)",
});

}  // namespace

bool Counts::Agrees(const Counts& other) const {
  const auto same = [](std::optional<int64_t> a, std::optional<int64_t> b) {
    return !a || !b || *a == *b;
  };
  return requests == other.requests && refusals == other.refusals && same(retries, other.retries) &&
         same(cache_lookups, other.cache_lookups) && same(malformed, other.malformed);
}

std::string Counts::ToString() const {
  std::string text = fmt::format("{} requests, {} refusals", requests, refusals);
  if (retries) text += fmt::format(", {} retries", *retries);
  if (cache_lookups) text += fmt::format(", {} cache look-ups", *cache_lookups);
  if (malformed) text += fmt::format(", {} malformed", *malformed);
  return text;
}

Corpus GenerateTraffic(Shape shape, Mix mix, int64_t lines, uint64_t seed) {
  Corpus corpus{.lines = lines, .truth = kAllKnown};
  Dice dice(seed);
  for (int64_t i = 0; i < lines; ++i) {
    Record record = dice.Request(i);
    record.kind = DrawKind(dice, mix);
    const bool numbers_attempts = shape != Shape::kHttpx && shape != Shape::kHaproxy;
    if (record.kind == Record::Kind::kRequest && numbers_attempts && dice.Chance(0.03))
      record.attempt = 2;
    AppendLine(record, shape, corpus.text);
    if (dice.Chance(mix.malformed)) {
      // Cut short, as by a writer that crashed.
      corpus.text.resize(corpus.text.size() - 1 - dice.Below(60));
      corpus.text.back() = '\n';
      ++*corpus.truth.malformed;
    } else {
      Tally(record, corpus.truth);
    }
  }
  return corpus;
}

Corpus GenerateRequests(int64_t lines, uint64_t seed) {
  Corpus corpus{.lines = lines, .truth = kAllKnown};
  Dice dice(seed);
  for (int64_t i = 0; i < lines; ++i) AppendLine(dice.Request(i), Shape::kNative, corpus.text);
  corpus.truth.requests = lines;
  return corpus;
}

Corpus GenerateCallers(int64_t callers) {
  Corpus corpus{.lines = callers * std::ssize(kStory),
                .truth = {.requests = 3 * callers,
                          .refusals = callers,
                          .retries = callers,
                          .cache_lookups = callers,
                          .malformed = 0}};
  for (int64_t i = 0; i < callers; ++i) {
    for (const std::string_view members : kStory) {
      corpus.text += fmt::format(
          R"({{"service":"svc-{}-worker","api":"fable.report{}.create","request_id":"req_{}",{}}})"
          "\n",
          i % kServices, i, i, members);
    }
  }
  return corpus;
}

Corpus Repeat(std::string_view text, Counts truth, int64_t bytes) {
  const int64_t copies = bytes / std::ssize(text) + 1;
  Corpus corpus{
      .lines = copies * std::ranges::count(text, '\n'),
      .truth = {.requests = copies * truth.requests, .refusals = copies * truth.refusals}};
  for (int64_t i = 0; i < copies; ++i) corpus.text += text;
  return corpus;
}

std::vector<std::string_view> SplitLines(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    lines.push_back(text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1));
    text.remove_prefix(lines.back().size());
  }
  return lines;
}

std::vector<std::string_view> SplitEvenly(std::string_view text, int parts) {
  std::vector<std::string_view> runs;
  for (int left = parts; left > 0; --left) {
    const size_t newline = text.find('\n', text.size() / left);
    runs.push_back(newline == text.npos ? text : text.substr(0, newline + 1));
    text.remove_prefix(runs.back().size());
  }
  return runs;
}

}  // namespace throttlewatch::bench
