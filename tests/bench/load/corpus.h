// Generated logs, with the totals that a right reading of each gives. Pure functions of the seed.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace throttlewatch::bench {

// An absent total is one that the log's author, or the program that read it, does not tell.
struct Counts {
  int64_t requests = 0;
  int64_t refusals = 0;
  std::optional<int64_t> retries;
  std::optional<int64_t> cache_lookups;
  std::optional<int64_t> malformed;

  bool Agrees(const Counts& other) const;
  std::string ToString() const;
};

struct Corpus {
  std::string text;
  int64_t lines = 0;
  Counts truth;
};

enum class Shape {
  // These hold a JSON event.
  kNative,
  kNested,
  kDocker,
  kCri,
  kSyslog,
  kLong,
  // These hold only requests, and only logfmt numbers their attempts.
  kLogfmt,
  kHttpx,
  kHaproxy,
  // What a host's programs write. A refusal is an error message, and a success leaves no trace.
  kText,
  kCriText,
};

// Shares of the lines. What is left is 85% requests, 13% cache look-ups and 2% queue depths.
struct Mix {
  double refusals = 0.03;
  double other = 0;
  double malformed = 0;
  bool only_requests = false;  // in place of the look-ups and depths too

  bool operator==(const Mix&) const = default;
};

// Traffic of 200 callers. In the native shape, a line is about 210 bytes.
Corpus GenerateTraffic(Shape shape, Mix mix, int64_t lines, uint64_t seed);

// One successful request a line, so that every line moves the same total by one.
Corpus GenerateRequests(int64_t lines, uint64_t seed);

// A few lines for each of `callers`, which between them give it every metric.
Corpus GenerateCallers(int64_t callers);

// Whole copies of a log whose totals are `truth`, to at least `bytes`.
Corpus Repeat(std::string_view text, Counts truth, int64_t bytes);

// Each with its newline.
std::vector<std::string_view> SplitLines(std::string_view text);

// `parts` runs of whole lines, of about equal size.
std::vector<std::string_view> SplitEvenly(std::string_view text, int parts);

}  // namespace throttlewatch::bench
