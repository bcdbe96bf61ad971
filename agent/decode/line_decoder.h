// The one way from a line to events: it takes off envelopes, joins what spans lines, and reads the
// object inside. Ingest thread only. A decoder holds at most three unfinished records.
#pragma once

#include <array>
#include <string>

#include "common/time.h"
#include "decode/event_builder.h"
#include "decode/field_reader.h"
#include "decode/listener.h"
#include "decode/object_splitter.h"

namespace throttlewatch {

// What all the files of one input share: its options, and the tables and parsers for them.
class Dialect {
 public:
  // `now` must outlive it.
  Dialect(DecodeOptions options, const Time& now)
      : options_(std::move(options)), keys_(options_), builder_(options_, now) {}

  const DecodeOptions& options() const { return options_; }

 private:
  friend class LineDecoder;

  // Docker's log of a journal of a JSON line is as deep as real wrappers go.
  static constexpr size_t kMaxNesting = 3;

  DecodeOptions options_;
  KeyTable keys_;
  EventBuilder builder_;
  std::array<FieldReader, kMaxNesting> readers_;
  Fields no_fields_;
  std::string repaired_;
};

class LineDecoder {
 public:
  LineDecoder(Dialect& dialect, DecodeListener& listener);

  // See LineSink::Expect.
  void Expect(std::string_view bytes) { dialect_->readers_[0].Expect(bytes); }

  // `line` must be padded (kLinePadding).
  void Decode(std::string_view line);

  // Whether it holds part of a record.
  bool unfinished() const;

  // Gives up on an unfinished object, and if `at_end`, on a container's parts too.
  void Flush(bool at_end);

  // Whether `line` has an object that closes.
  static bool HasWholeObject(std::string_view line);

  // For a changed config. Unfinished records stay.
  void SetDialect(Dialect& dialect) { dialect_ = &dialect; }

 private:
  // The input itself, or one of a container's two outputs.
  struct Channel {
    explicit Channel(size_t max_bytes) : objects(max_bytes) {}

    ObjectSplitter objects;
    std::string parts;
    bool parts_oversized = false;
  };

  // Where a piece of text was found.
  struct Context {
    Envelope envelope;
    size_t nesting = 0;
    Channel* channel = nullptr;
  };

  void DecodeText(std::string_view text, const Context& context);
  void DecodeObjects(std::string_view text, const Context& context);
  void DecodePrefixed(std::string_view text, Context context);
  bool DecodeObject(std::string_view text, std::string_view words, const Context& context);
  bool DecodeWrapped(const Fields& outer, Context context);
  void DecodeDockerPart(std::string_view text, bool standard_error, const Context& context);
  void DecodePart(const ContainerPart& part, Context context);
  void Conclude(Cause cause) { listener_.OnCause(cause, {}); }

  Dialect* dialect_;
  DecodeListener& listener_;
  Channel own_;
  std::array<Channel, 2> container_;
};

}  // namespace throttlewatch
