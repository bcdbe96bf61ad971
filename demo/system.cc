#include "demo/system.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <csignal>

#include "common/descriptor.h"
#include "common/notice.h"
#include "common/whole_file.h"

namespace throttlewatch::demo {
namespace {

sigset_t TerminationSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE}) sigaddset(&signals, signal);
  return signals;
}

[[noreturn]] void Fail(const std::string& attempt, std::string_view advice = "") {
  const std::string cause = ErrorText(errno);
  throw std::runtime_error(fmt::format("cannot {}: {}{}", attempt, cause, advice));
}

}  // namespace

void BlockSignals() {
  const sigset_t signals = TerminationSignals();
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

void Pause(Duration span) {
  const sigset_t signals = TerminationSignals();
  const timespec timeout{span.count() / 1'000'000, span.count() % 1'000'000 * 1000};
  if (const int signal = sigtimedwait(&signals, nullptr, &timeout); signal > 0) {
    throw Interrupted{signal};
  }
}

ScratchFolder::ScratchFolder() {
  const char* const chosen = getenv("TMPDIR");
  const std::filesystem::path parent = chosen != nullptr && *chosen != '\0' ? chosen : "/tmp";
  std::string name = parent / "throttlewatch-demo-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) {
    Fail("make a folder in " + parent.string(), "; set TMPDIR to another");
  }
  path_ = name;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

ChildProcess::ChildProcess(std::vector<std::string> arguments, std::filesystem::path output)
    : output_(std::move(output)) {
  std::string program =
      std::filesystem::read_symlink("/proc/self/exe").replace_filename("throttlewatch");
  if (access(program.c_str(), X_OK) != 0) Fail("run " + program, "; build it beside the demo");
  const Descriptor file(open(output_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
  if (!file) Fail("create " + output_.string());

  // Prepare everything before the fork. Another thread may hold malloc's lock at that moment, so
  // the child must not allocate.
  const std::string folder = output_.parent_path();
  std::vector<char*> words = {program.data()};
  for (std::string& argument : arguments) words.push_back(argument.data());
  words.push_back(nullptr);
  const sigset_t held = TerminationSignals();
  const pid_t parent = getpid();

  pid_ = fork();
  if (pid_ < 0) Fail("start " + program);
  if (pid_ > 0) return;
  // The child gets its own process group, so that Ctrl-C reaches only the demo, which then kills
  // it.
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  sigprocmask(SIG_UNBLOCK, &held, nullptr);
  dup2(file.get(), STDOUT_FILENO);
  dup2(file.get(), STDERR_FILENO);
  if (getppid() == parent && chdir(folder.c_str()) == 0) execv(program.c_str(), words.data());
  _exit(127);
}

// SIGKILL is safe here, because the agent runs with --no-state and has nothing to save.
ChildProcess::~ChildProcess() {
  if (status_) return;
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

std::optional<int> ChildProcess::Status() {
  if (int status = 0; !status_ && waitpid(pid_, &status, WNOHANG) == pid_) {
    status_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  }
  return status_;
}

std::string ChildProcess::Output() const { return ReadWholeFile(output_); }

}  // namespace throttlewatch::demo
