// Reads logs at rest: files, globs, gzip, pipes and standard input. Its user asks for each chunk,
// so it can merge several logs, or show progress. One thread; a reader holds one line and one
// chunk.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "input/framer.h"

struct gzFile_s;

namespace throttlewatch {

struct FoundLog {
  std::string path;     // "-" is standard input
  std::string pattern;  // the argument that named it
};

// The logs that paths and globs name, in their order, and each once however many names it has.
// Throws UserError if one names nothing.
std::vector<FoundLog> FindLogs(const std::vector<std::string>& patterns);

// What to call a log in a message.
std::string LogName(const std::string& path);

class LogReader {
 public:
  // `sink` must outlive it. Throws UserError.
  LogReader(const std::string& path, size_t max_line_bytes, LineSink& sink);

  // Gives the sink the lines of up to `bytes` more text, at most kTurnBytes. False once the log has
  // ended and the sink is flushed. Throws UserError, after the lines that came before the fault.
  bool ReadChunk(size_t bytes = kTurnBytes);

  // Both are in bytes as stored, so before inflating. A pipe has no size.
  uint64_t position() const;
  std::optional<uint64_t> size() const { return size_; }

 private:
  struct Close {
    void operator()(gzFile_s* file) const;
  };

  void ThrowIfFailed() const;

  std::string name_;
  std::unique_ptr<gzFile_s, Close> file_;
  std::optional<uint64_t> size_;
  StreamFramer framer_;
  bool started_ = false;
  bool ended_ = false;
};

}  // namespace throttlewatch
