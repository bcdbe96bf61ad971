// What the demo needs of the system, each undone by its destructor: signals, a scratch folder and
// child processes. Only the main thread calls these. Failures throw std::runtime_error.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "common/time.h"

namespace throttlewatch::demo {

// Thrown by Pause, so that the stack unwinds and everything is cleared away.
struct Interrupted {
  int signal;
};

// Call before any thread starts. From then on, the signals that end a program come only to Pause.
void HoldSignals();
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

// The `throttlewatch` that is beside this program. It ends with the demo, even on SIGKILL.
class Child {
 public:
  // It runs in the folder of `output`, and prints to that file.
  Child(std::vector<std::string> arguments, std::filesystem::path output);
  ~Child();
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;

  // Once it has ended: its exit status, or 128 plus the signal.
  std::optional<int> Status();

  std::string Output() const;

 private:
  std::filesystem::path output_;
  pid_t pid_ = -1;
  std::optional<int> status_;
};

}  // namespace throttlewatch::demo
