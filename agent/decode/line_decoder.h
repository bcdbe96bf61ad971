// The one way from a line to events. It has three steps: take off envelopes until a record is left,
// read the record's fields, and have the EventBuilder decide what they mean. An envelope may itself
// be JSON, as Docker's is, so the first two steps repeat for each layer. Ingest thread only. A
// decoder holds at most three unfinished records.
#pragma once

#include <array>
#include <memory>
#include <string>

#include "common/log_names.h"
#include "common/time.h"
#include "decode/event_builder.h"
#include "decode/json_reader.h"
#include "decode/line_filter.h"
#include "decode/listener.h"
#include "decode/logfmt_reader.h"
#include "decode/object_splitter.h"
#include "decode/part_joiner.h"
#include "decode/text_stream.h"
#include "otlp/export.h"

namespace throttlewatch {

// What all the files of one input share: its options, and the tables and parsers for them.
class Dialect {
 public:
  // `now` must outlive it.
  Dialect(DecodeOptions options, const Time& now)
      : options_(std::move(options)), now_(now), keys_(options_), builder_(options_, keys_, now) {}

  const DecodeOptions& options() const { return options_; }

 private:
  friend class LineDecoder;

  // Docker's log of a journal of a JSON line is as deep as real wrappers go.
  static constexpr size_t kMaxDepth = 3;

  // An inner layer has views into the outer ones, so each depth has its own memory.
  struct Layer {
    JsonReader json;
    std::string cleaned;
  };

  DecodeOptions options_;
  const Time& now_;
  KeyTable keys_;
  EventBuilder builder_;
  std::array<Layer, kMaxDepth> layers_;
  LogfmtReader logfmt_;
  LineFilter filter_{keys_, logfmt_, builder_.classifier()};
  std::string repaired_;
};

class LineDecoder {
 public:
  LineDecoder(Dialect& dialect, DecodeListener& listener);
  LineDecoder(const LineDecoder&) = delete;
  LineDecoder& operator=(const LineDecoder&) = delete;

  // Between these two, every line lies in `block`, which stays as it is. That lets the decoder
  // index and search many lines at once, and changes no result.
  void StartBlock(std::string_view block);
  void EndBlock();

  // `line` must be padded (kLinePadding).
  void Decode(std::string_view line);

  // Within a block, call it first. If the line can only be ignored, it says why, and the line needs
  // no Decode. It does not tell the listener.
  std::optional<Cause> PassOver(std::string_view line) {
    if (line.ends_with('}') || unfinished()) return std::nullopt;
    return dialect_->filter_.PassOver(line, streams_);
  }

  // Throws BadExport, and then has counted nothing. `depth` is how many JSON envelopes it was in.
  void DecodeExport(const OtlpExport& given, uint8_t depth = 0);

  // Counts the spans that await their parents: see ExportDecoder.
  enum class Held { kOverdue, kAll };
  void ReleaseSpans(Held which);

  // Whether it holds part of a record, or such a span.
  bool unfinished() const { return unfinished_; }

  // Gives up on an unfinished object, and if `at_end`, on a container's parts too.
  void Flush(bool at_end);

  // Whether `line` has an object that closes.
  static bool HasWholeObject(std::string_view line);

  void SetNames(LogNames names);
  const LogNames& names() const { return names_; }

  // For a changed config. Unfinished records stay.
  void SetDialect(Dialect& dialect) { dialect_ = &dialect; }

 private:
  struct Channel;
  class Exports;
  struct ExportsDeleter {
    void operator()(Exports* exports) const;
  };

  // A piece of text that is yet to be decoded, and where it was found.
  struct Payload {
    enum class Shape : uint8_t {
      kLine,     // a whole line of its channel, which may be part of a record that spans lines
      kMessage,  // the message of a JSON line, which stands alone
      kObject,   // one object of a list, or one that was printed on several lines
    };

    std::string_view text;
    Channel* channel = nullptr;
    Envelope envelope;
    const Fields* outer = nullptr;
    uint8_t depth = 0;  // how many JSON envelopes it was inside
    Shape shape = Shape::kLine;
  };

  // One sequence of lines: the input's own, or what a program wrote to one of its two outputs.
  struct Channel {
    explicit Channel(size_t max_bytes) : objects(max_bytes) {}

    PartJoiner parts;
    ObjectSplitter objects;
    TextStream text;
    // What is left of a line that holds several objects, or part of one.
    Payload listed;
    size_t listed_indent = 0;
    bool listed_broken = false;
  };

  // What a step leaves to do: nothing, or to go on with the payload, which is now the inner layer.
  enum class Next { kDone, kInnerLayer, kNotAnObject };

  void DecodeAll(Payload& payload);
  Next DecodeLayer(Payload& payload);
  Next DecodeInnerLayer(Payload& payload);
  Next DecodeExportInLine(const Payload& payload, std::string_view object);
  bool HoldsSpans() const;
  void NoteWhetherUnfinished();
  Next DecodeText(Payload& payload);
  Next DecodeProse(Payload& payload);
  Next DecodeObject(Payload& payload, std::string_view object, const TextLine* line);
  void DecodeWords(Payload& payload, TextLine& line, Cause if_nothing);
  Next Unwrap(Payload& payload, const Fields& wrapper);
  Next JoinPart(Payload& payload, const ContainerPart& part);
  Next StartList(const Payload& payload);
  bool TakeListedObject(Payload& payload);
  std::string_view Clean(std::string_view text, size_t depth);
  void Conclude(Cause cause, std::string_view format = {}) {
    listener_.OnCause(cause, {.format = format});
  }

  Dialect* dialect_;
  DecodeListener& listener_;
  LogNames names_;
  Envelope of_log_;  // what every line starts with: views of `names_`
  Channel own_;
  std::array<Channel, 2> outputs_;  // standard output and standard error
  LineFilter::Streams streams_{&own_.text, &outputs_[0].text, &outputs_[1].text};
  int open_lists_ = 0;
  bool unfinished_ = false;
  std::unique_ptr<Exports, ExportsDeleter> exports_;  // made for the first export
};

}  // namespace throttlewatch
