// Reads one file from its position on, and hands the lines to a sink. It keeps no text between
// turns: half a line stays in the file, and is read again when the rest has come. So the position
// alone is enough to go on after a crash. Ingest thread only.
#pragma once

#include <memory>

#include "common/line_sink.h"
#include "input/file/log_file.h"
#include "input/file/position.h"
#include "input/framer.h"

namespace throttlewatch {

class FileReader {
 public:
  enum class Progress {
    kMore,
    kCaughtUp,
    kMismatch,  // the file no longer has what was read from it: truncated, or its inode reused
    kFailed,    // see file()->error()
    kDamaged,   // given once for an archive; see file()->damage()
  };

  FileReader(Position position, std::unique_ptr<LineSink> sink)
      : position_(std::move(position)), sink_(std::move(sink)) {}

  // The size of `buffer` for Read.
  static size_t BufferBytes(size_t max_line_bytes) {
    return kFingerprintBytes + max_line_bytes + kTurnBytes;
  }

  // Reads one turn's worth. It needs an open file.
  Progress Read(ReadBuffer& buffer, size_t max_line_bytes, Time now);

  // When a file falls silent in the middle of a line or a record, a timeout decides what to do with
  // the unfinished part. These say whether such a timeout is running, and whether a Read at `now`
  // would act on one.
  bool HasTimeoutRunning() const { return HasTimeoutDue(last_change_ + std::chrono::hours(1)); }
  bool HasTimeoutDue(Time now) const;

  // Counts what is unfinished, because no more will come.
  void Finish(ReadBuffer& buffer, size_t max_line_bytes);

  // Moves to the end of the file's last whole line, counting nothing.
  void SkipHistory(size_t max_line_bytes);

  Position& position() { return position_; }
  const Position& position() const { return position_; }
  LogFile* file() { return file_.get(); }
  void SetFile(std::unique_ptr<LogFile> file) { file_ = std::move(file); }
  // The time in the last line that was read, or kNoTime.
  Time reached() const { return sink_->reached(); }
  Time last_change() const { return last_change_; }
  void MarkChanged(Time now) { last_change_ = now; }

 private:
  // What to do with the bytes after the last newline.
  enum class Rest { kWait, kTakeIfWhole, kTake };

  Progress ReadTurn(ReadBuffer& buffer, size_t max_line_bytes, Rest rest_policy);
  size_t BytesBeforeZeros(std::string_view bytes, uint64_t start, size_t overlap, bool at_end);
  void Replay(ReadBuffer& buffer, size_t max_line_bytes);

  Position position_;
  std::unique_ptr<LineSink> sink_;
  std::unique_ptr<LogFile> file_;  // null if FileSet has closed it, or has yet to open it
  bool replayed_ = false;
  size_t rest_bytes_ = 0;  // of an unfinished last line
  Time last_change_ = kNoTime;
  Duration silence_acted_on_{};  // how long the file had been silent at the last Read

  // Zeros that reading has stopped at, because their bytes may be yet to come.
  struct Zeros {
    uint64_t offset = 0;
    Time since = kNoTime;
    std::optional<FileVersion> last_in;  // the version of the file in which no text followed them
  };
  std::optional<Zeros> zeros_;
  Time now_ = kNoTime;  // of the latest Read
};

}  // namespace throttlewatch
