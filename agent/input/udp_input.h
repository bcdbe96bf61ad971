// Receives datagrams in batches, each of one or more lines. Ingest thread only; bounded memory.
#pragma once

#include <sys/socket.h>

#include <array>
#include <boost/asio/ip/udp.hpp>
#include <boost/asio/steady_timer.hpp>
#include <deque>
#include <memory>

#include "common/descriptor.h"
#include "input/framer.h"
#include "input/input.h"
#include "input/readiness.h"

namespace throttlewatch {

class UdpInput final : public Input {
 public:
  using MakeSink = std::function<std::unique_ptr<LineSink>()>;

  // Takes a bound socket.
  UdpInput(boost::asio::ip::udp::socket socket, int buffer_bytes, MakeSink make_sink,
           size_t max_line_bytes, ArrivalClock clock);

  void AddTotals(InputTotals& totals) override;

  // The size of the receive buffer that the kernel granted, which may be less than was asked for.
  int buffer_bytes() const { return buffer_bytes_; }

  void Drain() override;

 private:
  static constexpr size_t kBatch = 64;
  static constexpr size_t kDatagramBytes = 65536;
  // Not a power of two, or the slots would all compete for the same cache lines.
  static constexpr size_t kSlotBytes = kDatagramBytes + 5 * kLinePadding;

  // How many datagrams the kernel has dropped for want of room.
  uint64_t Dropped();
  void Work();
  size_t Receive();
  void Take(std::string_view datagram, std::string_view sender);

  Descriptor socket_;
  MakeSink make_sink_;
  std::unique_ptr<LineSink> sink_;
  // A container runtime splits a long line over several datagrams. A sender that is partway through
  // one has its own sink, so that other senders' lines do not mix with it. Oldest first.
  std::deque<std::pair<std::string, std::unique_ptr<LineSink>>> unfinished_;
  size_t max_line_bytes_;
  ArrivalClock clock_;
  Readiness readiness_;
  boost::asio::steady_timer nap_;
  int buffer_bytes_ = 0;

  ReadBuffer buffer_{kBatch * kSlotBytes};
  std::array<iovec, kBatch> slots_{};
  std::array<mmsghdr, kBatch> messages_{};
  std::array<sockaddr_storage, kBatch> senders_{};
  uint64_t datagrams_ = 0;
  uint64_t dropped_ = 0;
  uint32_t kernel_drops_ = 0;  // the kernel's own count when last read, which wraps at 32 bits
};

}  // namespace throttlewatch
