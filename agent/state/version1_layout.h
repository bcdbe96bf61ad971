// The layout of format version 1: these structs in cereal's portable binary form, which writes the
// members one after another with no tags. Files in this layout exist, so nothing here may change,
// and nothing here may use the agent's own structs, which do change.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace throttlewatch::version1 {

// Version 1 saved counters by position. These are what the positions meant.
inline constexpr auto kCauseNames = std::to_array<std::string_view>(
    {"counted", "no_event", "inbound", "no_upstream", "ignore_rule", "not_json", "broken_json",
     "utf16", "message_withheld", "oversized", "invalid_utf8", "bad_field", "duration_unit",
     "retry_after_unit", "attempt_zero", "label_cut"});
inline constexpr auto kOverflowNames =
    std::to_array<std::string_view>({"caller", "queue", "cache", "code", "dimension"});
inline constexpr std::array<double, 8> kDurationBounds = {0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 30};
inline constexpr std::array<double, 5> kRetryAfterBounds = {1, 5, 15, 60, 600};
inline constexpr size_t kWindowSlots = 30;
inline constexpr size_t kRings = 3;

// A span, or a time since the Unix epoch, in microseconds.
using Micros = int64_t;

// A bool is read as a byte, because any value but 0 or 1 in a bool is undefined behaviour.
using Flag = uint8_t;

using Labels = std::map<std::string, std::string>;

struct Birth {
  Micros at;
  uint64_t scrapes;

  void serialize(auto& archive) { archive(at, scrapes); }
};

struct CodeCount {
  int32_t code;
  uint64_t count;
  Birth born;

  void serialize(auto& archive) { archive(code, count, born); }
};

struct Window {
  Micros step;
  int64_t newest;
  std::array<std::array<float, 2>, kWindowSlots> slots;

  void serialize(auto& archive) { archive(step, newest, slots); }
};

template <size_t kBounds>
struct Histogram {
  std::array<uint64_t, kBounds + 1> buckets;
  double sum;
  Birth born;

  void serialize(auto& archive) { archive(buckets, sum, born); }
};

struct Quota {
  std::string dimension;
  double limit, remaining;
  Micros read_at, reset_at;
  uint64_t hits;
  Birth hits_born;

  void serialize(auto& archive) {
    archive(dimension, limit, remaining, read_at, reset_at, hits, hits_born);
  }
};

struct Row {
  Micros last_seen;
  std::string service, name;
  std::vector<std::pair<std::string, std::string>> labels;
  Birth born;

  void serialize(auto& archive) { archive(last_seen, service, name, labels, born); }
};

struct Caller {
  Row row;
  std::vector<CodeCount> codes;
  std::vector<Quota> quotas;
  uint64_t requests, rate_limited;
  Flag ratio_known;
  Histogram<kDurationBounds.size()> duration;
  uint64_t retries, early_retries, retries_exhausted;
  double batch_items;
  uint64_t batches;
  Birth batches_born;
  Histogram<kRetryAfterBounds.size()> retry_after;
  Micros last_refusal_at, last_early_retry_at;
  double last_retry_after;
  std::string last_refused_id;
  Window recent, alerting, history;

  void serialize(auto& archive) {
    archive(row, codes, quotas, requests, rate_limited, ratio_known, duration, retries,
            early_retries, retries_exhausted, batch_items, batches, batches_born, retry_after,
            last_refusal_at, last_early_retry_at, last_retry_after, last_refused_id, recent,
            alerting, history);
  }
};

struct Queue {
  Row row;
  double depth;

  void serialize(auto& archive) { archive(row, depth); }
};

struct Cache {
  Row row;
  uint64_t hits, misses;
  Window recent;

  void serialize(auto& archive) { archive(row, hits, misses, recent); }
};

struct Snapshot {
  std::vector<uint64_t> causes, overflow;
  uint64_t refusals_forgotten;
  Birth born;
  uint64_t scrapes;
  Flag has_new_series;
  Micros taken_at;
  std::vector<Caller> callers;
  std::vector<Queue> queues;
  std::vector<Cache> caches;

  void serialize(auto& archive) {
    archive(causes, overflow, refusals_forgotten, born, scrapes, has_new_series, taken_at, callers,
            queues, caches);
  }
};

struct Note {
  uint64_t group, id, count;
  Micros arrived, logged, wait;
  uint64_t flags;

  void serialize(auto& archive) { archive(group, id, count, arrived, logged, wait, flags); }
};

struct File {
  uint64_t device, inode, size;
  int64_t modified_ns;

  void serialize(auto& archive) { archive(device, inode, size, modified_ns); }
};

struct Position {
  std::string input, origin, path;
  File file;
  uint64_t offset, record_start, line, from_byte;
  Flag skipping;
  uint64_t first_line_hash, tail_hash;
  int64_t read_modified_ns;
  std::vector<uint32_t> head_lines;
  Flag deleted;

  void serialize(auto& archive) {
    archive(input, origin, path, file, offset, record_start, line, from_byte, skipping,
            first_line_hash, tail_hash, read_modified_ns, head_lines, deleted);
  }
};

struct KnownCopy {
  File file;
  uint64_t head_bytes, head_hash;
  Flag history;

  void serialize(auto& archive) { archive(file, head_bytes, head_hash, history); }
};

struct Positions {
  std::map<std::string, int64_t> followed_since_ns;
  std::map<std::string, std::string> unsettled;
  std::vector<Position> files, retired;
  std::vector<KnownCopy> copies;
  int64_t horizon_ns;
  uint64_t gaps;

  void serialize(auto& archive) {
    archive(followed_since_ns, unsettled, files, retired, copies, horizon_ns, gaps);
  }
};

struct Evidence {
  double requests, refused, threshold;
  Micros window;
  uint64_t callers_refused;
  double retry_after;
  std::string dimension;
  double limit, remaining;
  Flag early_retries;
  std::string request_id;

  void serialize(auto& archive) {
    archive(requests, refused, threshold, window, callers_refused, retry_after, dimension, limit,
            remaining, early_retries, request_id);
  }
};

struct Alert {
  Labels labels;
  Micros pending_since, fired_at, clear_since, resolved_at;
  Evidence evidence;

  void serialize(auto& archive) {
    archive(labels, pending_since, fired_at, clear_since, resolved_at, evidence);
  }
};

using Alerts = std::map<Labels, Alert>;

struct Receiver {
  std::string name;
  uint64_t sent, failures, dropped;
  Alerts unsent;

  void serialize(auto& archive) { archive(name, sent, failures, dropped, unsent); }
};

struct State {
  Snapshot snapshot;
  std::array<std::vector<Note>, kRings> rings;
  Positions positions;
  uint64_t udp_datagrams, udp_dropped, state_failures;
  Alerts alerts;
  std::vector<Receiver> receivers;

  void serialize(auto& archive) {
    archive(snapshot, rings, positions, udp_datagrams, udp_dropped, state_failures, alerts,
            receivers);
  }
};

}  // namespace throttlewatch::version1
