// What a client span owes to the spans around it. An SDK's call is one span, with a child for each
// attempt. The children end first, so they come first, and sometimes in an earlier export:
//
//   POST https://llm.example.com/chat  429                  attempt 1, of model big
//   POST https://llm.example.com/chat  200                  attempt 2, of model big, 300 tokens
//   chat big                           no status, 300 tokens    their parent; not an attempt
//
// Ingest thread only. It remembers the latest 8,000 or more spans of each kind.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <string>

#include "decode/span_facts.h"

namespace throttlewatch {

// A map that forgets its older half when it is full.
template <typename Value>
class RecentMap {
 public:
  const Value* Find(uint64_t key) const {
    if (const auto found = newer_.find(key); found != newer_.end()) return &found->second;
    const auto found = older_.find(key);
    return found != older_.end() ? &found->second : nullptr;
  }

  void Set(uint64_t key, Value value) {
    if (newer_.size() >= kHalfSize) {
      older_.clear();
      older_.swap(newer_);
    }
    newer_.insert_or_assign(key, std::move(value));
  }

  void Erase(uint64_t key) {
    newer_.erase(key);
    older_.erase(key);
  }

 private:
  static constexpr size_t kHalfSize = 8192;

  boost::unordered_flat_map<uint64_t, Value> newer_;
  boost::unordered_flat_map<uint64_t, Value> older_;
};

class SpanLinks {
 public:
  struct ModelCall {
    std::string model;
    double input_tokens = 0;
    double output_tokens = 0;
  };

  // What is known of the models that one service asks of one URL.
  struct ModelsSeen {
    std::string only_model;  // empty if there have been several
  };

  // Call it for every client span of an export before any of them is counted.
  void Learn(const OtlpRecord& span, const SpanFacts& facts);

  // The call that this attempt was made for, if its span has come and names a model.
  const ModelCall* ModelCallOf(const OtlpRecord& attempt) const {
    return model_calls_.Find(attempt.parent);
  }

  // For a span with attempts beneath it: the number of the last, or 1 if none is known.
  const int* AttemptsUnder(const OtlpRecord& span) const { return attempts_under_.Find(span.span); }

  // The attempt's number, or 0 if nothing shows it to be a retry. It is one if it repeats the
  // request of a sibling that had failed before it began. Call it once for each attempt, in their
  // order.
  int NumberAttempt(const OtlpRecord& attempt, const SpanFacts& facts);

  // The URL, without its query, of the last attempt beneath this span that failed.
  const std::string* FailedUrlUnder(const OtlpRecord& span) const {
    return failed_urls_.Find(span.span);
  }

  void NoteModel(uint64_t caller, const std::string& model);
  const ModelsSeen* ModelsOf(uint64_t caller) const { return models_.Find(caller); }

 private:
  struct Failure {
    int attempt = 0;
    uint64_t end_ns = 0;
  };

  RecentMap<ModelCall> model_calls_;    // by their span
  RecentMap<int> attempts_under_;       // by the parent span
  RecentMap<Failure> failures_;         // by parent span, method and URL
  RecentMap<std::string> failed_urls_;  // by the parent span
  RecentMap<ModelsSeen> models_;        // by service and URL
};

}  // namespace throttlewatch
