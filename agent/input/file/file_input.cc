#include "input/file/file_input.h"

#include <linux/magic.h>
#include <sys/inotify.h>
#include <sys/vfs.h>

#include <algorithm>
#include <array>
#include <boost/asio/post.hpp>
#include <cstring>

namespace throttlewatch {
namespace {

using Steady = std::chrono::steady_clock;

constexpr auto kPollInterval = std::chrono::milliseconds(500);
// After a wake-up, further writes gather for this long, so a trickle costs 50 reads a second and
// not one for each line.
constexpr auto kNap = std::chrono::milliseconds(20);
// After a scan, the next waits this many times as long as the scan took. So however busy the
// folders are, scanning takes at most about 5% of a core.
constexpr int kPauseFactor = 20;
// The same while inotify reports every change. Scans are then only a safety net, and take 0.4%.
constexpr int kQuietPauseFactor = 250;
constexpr auto kLongestPollInterval = std::chrono::seconds(60);

Steady::duration ThreadCpuTime() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

bool IsOnLocalDisk(const std::string& folder) {
  constexpr uint32_t kZfsMagic = 0x2FC12FC1;
  constexpr auto kLocalTypes =
      std::to_array<uint32_t>({EXT4_SUPER_MAGIC, XFS_SUPER_MAGIC, BTRFS_SUPER_MAGIC, TMPFS_MAGIC,
                               F2FS_SUPER_MAGIC, OVERLAYFS_SUPER_MAGIC, kZfsMagic});
  struct statfs system {};
  return statfs(folder.c_str(), &system) == 0 &&
         std::ranges::count(kLocalTypes, static_cast<uint32_t>(system.f_type)) > 0;
}

}  // namespace

FileInput::FileInput(boost::asio::io_context& loop, Tailer& tailer, ArrivalClock clock,
                     std::function<void()> on_caught_up)
    : tailer_(tailer),
      clock_(std::move(clock)),
      on_caught_up_(std::move(on_caught_up)),
      inotify_(inotify_init1(IN_NONBLOCK | IN_CLOEXEC)),
      readiness_(loop.get_executor(), inotify_.get()),
      poll_timer_(loop),
      nap_(loop) {
  Poll();
  if (inotify_) AwaitEvents();
}

void FileInput::Poll() {
  const auto start = Steady::now();
  const auto cpu_before = ThreadCpuTime();
  tailer_.Poll(clock_());
  const bool sees_every_change = Watch();
  tailer_.activity()->End();
  const auto end = Steady::now();
  next_poll_allowed_ =
      end + std::min<Steady::duration>((end - start) * kPauseFactor, kPollInterval);
  const auto quiet_interval = std::clamp<Steady::duration>(
      (ThreadCpuTime() - cpu_before) * kQuietPauseFactor, kPollInterval, kLongestPollInterval);
  SchedulePoll(end + (sees_every_change ? quiet_interval : kPollInterval));
  if (!working_) Work();
}

void FileInput::SchedulePoll(Steady::time_point when) {
  poll_timer_.expires_at(when);
  poll_timer_.async_wait([this](const boost::system::error_code& error) {
    if (!error) Poll();
  });
}

void FileInput::PollSoon() {
  if (next_poll_allowed_ < poll_timer_.expiry()) SchedulePoll(next_poll_allowed_);
}

void FileInput::PollOften() {
  const auto when = Steady::now() + kPollInterval;
  if (when < poll_timer_.expiry()) SchedulePoll(when);
}

// Brings the inotify watches up to date. Returns whether inotify can be relied on: every folder was
// already watched during the last scan, and none is on a network file system.
bool FileInput::Watch() {
  if (!inotify_) return false;
  std::set<std::string> folders = tailer_.Folders();
  std::erase_if(watches_, [&](const auto& watch) {
    if (folders.erase(watch.second) > 0) return false;
    inotify_rm_watch(inotify_.get(), watch.first);
    return true;
  });
  std::erase_if(remote_watches_, [this](int watch) { return !watches_.contains(watch); });
  for (const std::string& folder : folders) {
    const int watch =
        inotify_add_watch(inotify_.get(), folder.c_str(),
                          IN_MODIFY | IN_CREATE | IN_MOVE | IN_DELETE | IN_ATTRIB | IN_MOVE_SELF);
    if (watch < 0) continue;
    watches_[watch] = folder;
    if (!IsOnLocalDisk(folder)) remote_watches_.insert(watch);
  }
  return folders.empty() && remote_watches_.empty();
}

void FileInput::AwaitEvents() {
  readiness_.Await([this] {
    ReadEvents();
    nap_.expires_after(kNap);
    nap_.async_wait([this](const boost::system::error_code& error) {
      if (!error) AwaitEvents();
    });
  });
}

void FileInput::ReadEvents() {
  std::array<char, 16384> bytes;
  bool renamed = false;
  ssize_t size = 0;
  for (int reads = 0; reads < 16 && (size = read(inotify_.get(), bytes.data(), bytes.size())) > 0;
       ++reads) {
    inotify_event event{};
    for (size_t at = 0; at < static_cast<size_t>(size); at += sizeof event + event.len) {
      std::memcpy(&event, &bytes[at], sizeof event);
      const auto watch = watches_.find(event.wd);
      renamed = renamed || event.mask != IN_MODIFY;
      if (watch == watches_.end()) continue;
      if (event.mask == IN_MODIFY && event.len > 0)
        tailer_.Wake(watch->second + "/" + &bytes[at + sizeof event]);
      if ((event.mask & IN_IGNORED) != 0) watches_.erase(watch);
    }
  }
  if (renamed) PollSoon();
  if (!working_) Work();
}

// One turn at a time, so that the loop's other work gets in between.
void FileInput::Work() {
  if (tailer_.HasBacklog()) tailer_.Turn(clock_());
  tailer_.activity()->End();
  if (tailer_.wants_poll()) PollSoon();
  if (!tailer_.is_settled()) PollOften();
  working_ = tailer_.HasBacklog();
  if (!working_ && !tailer_.wants_poll()) on_caught_up_();
  if (working_) boost::asio::post(nap_.get_executor(), [this] { Work(); });
}

}  // namespace throttlewatch
