// Reads one generation of one log, from its position on. It keeps no text between turns: half a
// line stays in the file until the rest comes. Ingest thread only.
#pragma once

#include <memory>

#include "common/line_sink.h"
#include "input/file/log_file.h"
#include "input/file/position.h"
#include "input/framer.h"

namespace throttlewatch {

class FollowedFile {
 public:
  enum class Progress {
    kMore,
    kCaughtUp,
    kMismatch,  // the file no longer has what was read from it: truncated, or its inode reused
    kFailed,    // see file()->error()
    kDamaged,   // given once for an archive; see file()->damage()
  };

  FollowedFile(Position position, std::unique_ptr<LineSink> sink)
      : position_(std::move(position)), sink_(std::move(sink)) {}

  // The size of `buffer` for Read.
  static size_t BufferBytes(size_t max_line_bytes) {
    return kFingerprintBytes + max_line_bytes + kTurnBytes;
  }

  // Reads one turn's worth. It needs an open file.
  Progress Read(ReadBuffer& buffer, size_t max_line_bytes, Time now);

  // Whether silence has lasted long enough that a Read would act on an unfinished line or record.
  bool WantsSettling(Time now) const;

  // Whether no length of silence would make a Read do anything.
  bool IsSettled() const { return !WantsSettling(last_change_ + std::chrono::hours(1)); }

  // Counts what is unfinished, because no more will come.
  void Finish(ReadBuffer& buffer, size_t max_line_bytes);

  // Moves to the end of the file's last whole line, counting nothing.
  void SkipHistory(size_t max_line_bytes);

  Position& position() { return position_; }
  const Position& position() const { return position_; }
  LogFile* file() { return file_.get(); }
  void SetFile(std::unique_ptr<LogFile> file) { file_ = std::move(file); }
  Time reached() const { return sink_->reached(); }
  Time last_change() const { return last_change_; }
  void MarkChanged(Time now) { last_change_ = now; }

 private:
  enum class Rest { kWait, kTakeIfWhole, kTake };

  Progress ReadTurn(ReadBuffer& buffer, size_t max_line_bytes, Rest rest_policy);
  size_t BytesBeforeZeros(std::string_view bytes, uint64_t start, size_t overlap, bool at_end);
  void Replay(ReadBuffer& buffer, size_t max_line_bytes);

  Position position_;
  std::unique_ptr<LineSink> sink_;
  std::unique_ptr<LogFile> file_;  // null while descriptors are short
  bool replayed_ = false;
  size_t rest_bytes_ = 0;  // of an unfinished last line
  Time last_change_ = kNoTime;
  Duration silence_acted_on_{};

  // Zeros that reading has stopped at, because their bytes may be yet to come.
  struct Zeros {
    uint64_t offset = 0;
    Time since = kNoTime;
    std::optional<FileVersion> last_in;  // no text followed them in this version of the file
  };
  std::optional<Zeros> zeros_;
  Time now_ = kNoTime;  // of the latest Read
};

}  // namespace throttlewatch
