// The demo's use of the operating system: signals, a temporary folder and child processes. The
// destructors remove the folder and kill the children. Only the main thread calls these. Failures
// throw std::runtime_error.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "common/time.h"

namespace throttlewatch::demo {

// Thrown by Pause when a signal arrives, so that the stack unwinds and the destructors clean up.
struct Interrupted {
  int signal;
};

// Blocks SIGINT, SIGTERM and the like, so that only Pause receives them. Call it before starting
// any thread, because threads inherit the signal mask.
void BlockSignals();

// Sleeps for `span`. Throws Interrupted if one of those signals arrives.
void Pause(Duration span);

class ScratchFolder {
 public:
  ScratchFolder();
  ~ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

// Runs the `throttlewatch` program from the demo's own folder. The child is killed when the demo
// ends, even if the demo is killed with SIGKILL.
class ChildProcess {
 public:
  // The child's stdout and stderr go to `output`, and that file's folder is its working directory.
  ChildProcess(std::vector<std::string> arguments, std::filesystem::path output);
  ~ChildProcess();
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;

  // Returns the exit status, or 128 plus the signal that killed it, or nothing if it still runs.
  std::optional<int> Status();

  std::string Output() const;

 private:
  std::filesystem::path output_;
  pid_t pid_ = -1;
  std::optional<int> status_;
};

}  // namespace throttlewatch::demo
