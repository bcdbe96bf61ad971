// Has simdjson index several lines in one go, which takes two thirds of the time of one by one.
// It only offers documents: simdjson splits on brackets and not on newlines, and one bad byte
// spoils a batch, so whatever fails here is parsed again alone. One thread; kBatchBytes bounds it.
#pragma once

// With threads, each batch would allocate a worker that is never used.
#undef SIMDJSON_THREADS_ENABLED
#include <simdjson.h>

#include <cstring>
#include <string_view>

#include "common/text.h"

namespace throttlewatch {

class LineBatch {
 public:
  void Expect(std::string_view bytes) {
    untried_ = bytes;
    Abandon();
  }

  // The document that begins where `line` does, or null.
  simdjson::ondemand::document* DocumentOf(std::string_view line) {
    if (!batch_.empty()) {
      ++at_;
      if (simdjson::ondemand::document* document = Current(line)) return document;
    }
    return Start(line) ? Current(line) : nullptr;
  }

  void Abandon() { batch_ = {}; }

  // Whether there is a backslash anywhere in the batch.
  bool has_escapes() const { return has_escapes_; }

  // The end of what was indexed together with `line`.
  const char* EndAfter(std::string_view line) const {
    return batch_.empty() ? line.end() : batch_.end();
  }

 private:
  // With its index, it fits the fastest cache.
  static constexpr size_t kBatchBytes = 8192;

  // No byte is tried twice, so a log of bad lines costs at most one more pass.
  bool Start(std::string_view line) {
    const size_t skipped = OffsetIn(untried_, line);
    if (skipped >= untried_.size() || (skipped > 0 && untried_[skipped - 1] != '\n')) return false;
    untried_.remove_prefix(skipped);
    const std::string_view reach = untried_.substr(0, kBatchBytes);
    const auto* newline = static_cast<const char*>(memrchr(reach.data(), '\n', reach.size()));
    if (newline == nullptr || newline <= line.end() + 1) return false;
    const std::string_view lines(reach.data(), newline + 1);
    untried_.remove_prefix(lines.size());
    if (parser_.iterate_many(lines.data(), lines.size(), kBatchBytes).get(stream_) !=
        simdjson::SUCCESS)
      return false;
    at_ = stream_.begin();
    batch_ = lines;
    has_escapes_ = lines.find('\\') != std::string_view::npos;
    return true;
  }

  simdjson::ondemand::document* Current(std::string_view line) {
    simdjson::ondemand::document_reference reference;
    if (at_ != stream_.end() && (*at_).get(reference) == simdjson::SUCCESS &&
        batch_.data() + at_.current_index() == line.data()) {
      return &static_cast<simdjson::ondemand::document&>(reference);
    }
    Abandon();
    return nullptr;
  }

  std::string_view untried_;
  std::string_view batch_;  // empty when there is none
  bool has_escapes_ = false;
  simdjson::ondemand::parser parser_;
  simdjson::ondemand::document_stream stream_;
  simdjson::ondemand::document_stream::iterator at_;
};

}  // namespace throttlewatch
