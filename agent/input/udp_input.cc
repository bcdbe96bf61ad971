#include "input/udp_input.h"

#include <linux/sock_diag.h>

#include <algorithm>
#include <boost/asio/post.hpp>

namespace throttlewatch {
namespace {

// After emptying the socket, wait this long so that the next read gets a batch. Even the smallest
// buffer that a kernel grants holds this much traffic at 400,000 datagrams a second.
constexpr auto kGatherTime = std::chrono::milliseconds(1);

// This bounds memory: each may hold a line of the longest size, for both stdout and stderr.
constexpr size_t kMostUnfinishedSenders = 16;

}  // namespace

UdpInput::UdpInput(boost::asio::ip::udp::socket socket, int buffer_bytes, MakeSink make_sink,
                   size_t max_line_bytes, ArrivalClock clock)
    : socket_(socket.release()),
      make_sink_(std::move(make_sink)),
      sink_(make_sink_()),
      max_line_bytes_(max_line_bytes),
      clock_(std::move(clock)),
      readiness_(socket.get_executor(), socket_.get()),
      nap_(socket.get_executor()) {
  // SO_RCVBUFFORCE can exceed net.core.rmem_max, but only in a privileged process.
  if (setsockopt(socket_.get(), SOL_SOCKET, SO_RCVBUFFORCE, &buffer_bytes, sizeof buffer_bytes) !=
      0) {
    setsockopt(socket_.get(), SOL_SOCKET, SO_RCVBUF, &buffer_bytes, sizeof buffer_bytes);
  }
  socklen_t size = sizeof buffer_bytes_;
  getsockopt(socket_.get(), SOL_SOCKET, SO_RCVBUF, &buffer_bytes_, &size);
  buffer_bytes_ /= 2;  // the kernel reports twice the size, to allow for its own bookkeeping

  for (size_t i = 0; i < kBatch; ++i) {
    slots_[i] = {buffer_.data() + i * kSlotBytes, kDatagramBytes};
    messages_[i].msg_hdr.msg_iov = &slots_[i];
    messages_[i].msg_hdr.msg_iovlen = 1;
    messages_[i].msg_hdr.msg_name = &senders_[i];
    messages_[i].msg_hdr.msg_namelen = sizeof senders_[i];
  }
  readiness_.Await([this] { Work(); });
}

void UdpInput::Work() {
  const size_t received = Receive();
  if (received == 0) return readiness_.Await([this] { Work(); });
  if (received == kBatch) return boost::asio::post(nap_.get_executor(), [this] { Work(); });
  nap_.expires_after(kGatherTime);
  nap_.async_wait([this](const boost::system::error_code& error) {
    if (!error) Work();
  });
}

size_t UdpInput::Receive() {
  const int count = recvmmsg(socket_.get(), messages_.data(), kBatch, MSG_DONTWAIT, nullptr);
  if (count <= 0) return 0;
  clock_();
  for (int i = 0; i < count; ++i) {
    msghdr& header = messages_[i].msg_hdr;
    Take({static_cast<const char*>(slots_[i].iov_base), messages_[i].msg_len},
         {static_cast<const char*>(header.msg_name), header.msg_namelen});
    header.msg_namelen = sizeof senders_[i];
  }
  datagrams_ += static_cast<uint64_t>(count);
  return static_cast<size_t>(count);
}

void UdpInput::Take(std::string_view datagram, std::string_view sender) {
  const auto own = std::find_if(unfinished_.begin(), unfinished_.end(),
                                [sender](const auto& item) { return item.first == sender; });
  LineSink& sink = own != unfinished_.end() ? *own->second : *sink_;
  Cursor cursor;
  datagram.remove_prefix(FrameLines(datagram, max_line_bytes_, cursor, sink));
  FrameRest(datagram, cursor, sink);
  // A JSON object never continues in the next datagram. Only a container runtime's split line does.
  const bool goes_on = cursor.record_start != cursor.offset && sink.Flush(false);
  if (own != unfinished_.end()) {
    if (!goes_on) unfinished_.erase(own);
    return;
  }
  if (!goes_on) return;
  unfinished_.emplace_back(sender, std::exchange(sink_, make_sink_()));
  if (unfinished_.size() <= kMostUnfinishedSenders) return;
  unfinished_.front().second->Flush(true);
  unfinished_.pop_front();
}

void UdpInput::Drain() {
  // Bounded, so that a sender that never pauses cannot keep the agent from stopping.
  constexpr int kMostBatches = 4096;
  for (int batches = 0; batches < kMostBatches && Receive() > 0; ++batches) {
  }
}

void UdpInput::AddTotals(InputTotals& totals) {
  totals.udp_datagrams += datagrams_;
  totals.udp_dropped += Dropped();
}

uint64_t UdpInput::Dropped() {
  std::array<uint32_t, SK_MEMINFO_VARS> info{};
  socklen_t size = sizeof info;
  if (getsockopt(socket_.get(), SOL_SOCKET, SO_MEMINFO, info.data(), &size) == 0) {
    dropped_ += info[SK_MEMINFO_DROPS] - kernel_drops_;
    kernel_drops_ = info[SK_MEMINFO_DROPS];
  }
  return dropped_;
}

}  // namespace throttlewatch
