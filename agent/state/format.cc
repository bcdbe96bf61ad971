#include "state/format.h"

#include <fmt/format.h>
#include <utf8.h>

#include <cereal/archives/portable_binary.hpp>
#include <cereal/types/array.hpp>
#include <cereal/types/map.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/utility.hpp>
#include <cereal/types/vector.hpp>
#include <sstream>

#include "common/hash.h"

namespace cereal {

// cereal makes room for as many elements as a file claims. No list or text of ours is longer than
// the file that holds it, and this refuses the claim before the room is made.
struct BoundedInput : PortableBinaryInputArchive {
  BoundedInput(std::istream& stream, size_t bytes)
      : PortableBinaryInputArchive(stream), left(bytes) {}
  size_t left;
};

void epilogue(PortableBinaryInputArchive& archive, const SizeTag<size_type&>& tag) {
  size_t& left = static_cast<BoundedInput&>(archive).left;
  if (tag.size > left) throw Exception("a length is larger than the file");
  left -= tag.size;
}

// Times and spans stay so far inside their type that sums of a few cannot overflow.
throttlewatch::Duration CheckedSpan(int64_t micros) {
  constexpr int64_t kMost = int64_t{1} << 60;
  if (micros < -kMost || micros > kMost) throw Exception("a time is out of range");
  return throttlewatch::Duration(micros);
}

template <typename Archive>
void serialize(Archive& archive, throttlewatch::Duration& span) {
  int64_t micros = span.count();
  archive(micros);
  if constexpr (Archive::is_loading::value) span = CheckedSpan(micros);
}

template <typename Archive>
void serialize(Archive& archive, throttlewatch::Time& time) {
  throttlewatch::Duration span = time.time_since_epoch();
  archive(span);
  if constexpr (Archive::is_loading::value) time = throttlewatch::Time(span);
}

// Any other byte than 0 or 1 in a bool is undefined behaviour.
void load(PortableBinaryInputArchive& archive, bool& flag) {
  uint8_t byte = 0;
  archive(byte);
  flag = byte != 0;
}

}  // namespace cereal

namespace throttlewatch {

// These lists of members are format version 1. To change one is to make a new version.

template <typename Archive, typename List>
void CountedList(Archive& archive, List& list) {
  cereal::size_type size = list.size();
  archive(cereal::make_size_tag(size));
  if constexpr (Archive::is_loading::value) {
    if constexpr (requires { list.resize(size); }) {
      list.resize(size);
    } else if (size > list.size()) {
      throw cereal::Exception("it has more counters than this version");
    }
  }
  for (size_t i = 0; i < size; ++i) archive(list[i]);
}

void serialize(auto& archive, Birth& born) { archive(born.at, born.scrapes); }
void serialize(auto& archive, CodeCount& code) { archive(code.code, code.count, code.born); }

void serialize(auto& archive, Window& window) {
  archive(window.step, window.newest,
          cereal::binary_data(window.slots[0].data(), sizeof window.slots));
}

template <typename Archive, size_t kBounds>
void serialize(Archive& archive, Histogram<kBounds>& histogram) {
  archive(histogram.buckets, histogram.sum, histogram.born);
}

void serialize(auto& archive, Quota& quota) {
  archive(quota.dimension, quota.limit, quota.remaining, quota.read_at, quota.reset_at, quota.hits,
          quota.hits_born);
}

void RowMembers(auto& archive, Row& row) {
  archive(row.last_seen, row.service, row.name, row.labels, row.born);
}

void serialize(auto& archive, Caller& caller) {
  RowMembers(archive, caller);
  CountedList(archive, caller.codes);
  CountedList(archive, caller.quotas);
  archive(caller.requests, caller.rate_limited, caller.ratio_known, caller.duration, caller.retries,
          caller.early_retries, caller.retries_exhausted, caller.batch_items, caller.batches,
          caller.batches_born, caller.retry_after, caller.last_refusal_at,
          caller.last_early_retry_at, caller.last_retry_after, caller.last_refused_id,
          caller.recent, caller.alerting, caller.history);
}

void serialize(auto& archive, Queue& queue) {
  RowMembers(archive, queue);
  archive(queue.depth);
}

void serialize(auto& archive, Cache& cache) {
  RowMembers(archive, cache);
  archive(cache.hits, cache.misses, cache.recent);
}

void serialize(auto& archive, Snapshot& snapshot) {
  Totals& totals = snapshot.totals;
  CountedList(archive, totals.causes);
  CountedList(archive, totals.overflow);
  archive(totals.refusals_forgotten, totals.born, totals.scrapes, totals.has_new_series,
          snapshot.taken_at, snapshot.callers, snapshot.queues, snapshot.caches);
}

// There are tens of thousands of these, so each is written in one call.
void serialize(auto& archive, Note& note) {
  const auto micros = [](Duration span) { return static_cast<uint64_t>(span.count()); };
  std::array<uint64_t, 7> words = {note.group,
                                   note.id,
                                   note.count,
                                   micros(note.arrived.time_since_epoch()),
                                   micros(note.logged.time_since_epoch()),
                                   micros(note.wait),
                                   note.flags};
  archive(words);
  if constexpr (std::remove_reference_t<decltype(archive)>::is_loading::value) {
    note = {words[0],
            words[1],
            words[2],
            Time(cereal::CheckedSpan(words[3])),
            Time(cereal::CheckedSpan(words[4])),
            cereal::CheckedSpan(words[5]),
            0,
            static_cast<uint16_t>(words[6])};
  }
}

void serialize(auto& archive, FileId& id) { archive(id.device, id.inode); }
void serialize(auto& archive, FileVersion& version) { archive(version.size, version.modified_ns); }

void serialize(auto& archive, Position& position) {
  Cursor& cursor = position.cursor;
  archive(position.input, position.origin, position.path, position.id, position.version,
          cursor.offset, cursor.record_start, cursor.place.line, cursor.place.from_byte,
          cursor.skipping, position.first_line_hash, position.tail_hash, position.read_modified_ns,
          position.head_lines, position.deleted);
}

void serialize(auto& archive, KnownCopy& copy) {
  archive(copy.id, copy.version, copy.head_bytes, copy.head_hash, copy.history);
}

void serialize(auto& archive, Positions& positions) {
  archive(positions.followed_since_ns, positions.unsettled, positions.files, positions.retired,
          positions.copies, positions.horizon_ns, positions.gaps);
}

void serialize(auto& archive, Alert& alert) {
  Evidence& seen = alert.evidence;
  archive(alert.labels, alert.pending_since, alert.fired_at, alert.clear_since, alert.resolved_at,
          seen.requests, seen.refused, seen.threshold, seen.window, seen.callers_refused,
          seen.retry_after, seen.dimension, seen.limit, seen.remaining, seen.early_retries,
          seen.request_id);
}

void serialize(auto& archive, ReceiverStatus& receiver) {
  archive(receiver.name, receiver.sent, receiver.failures, receiver.dropped, receiver.unsent);
}

// All but the snapshot, which is shared and so cannot be read into.
void serialize(auto& archive, SavedState& state) {
  archive(state.recollection, state.positions, state.input_totals.udp_datagrams,
          state.input_totals.udp_dropped, state.state_failures, state.alerts.alerts,
          state.alerts.receivers);
}

namespace {

constexpr std::string_view kMagic = "throttlewatch state ";
constexpr size_t kChecksumBytes = 16;

std::string Checksum(std::string_view bytes) { return fmt::format("{:016x}", Hash(bytes)); }

// The checksum catches damage. This keeps a file that has none, but makes no sense, from breaking
// the invariants that the tally and the exposition rely on.
void Validate(const Snapshot& snapshot) {
  const auto require = [](bool condition) {
    if (!condition) throw CorruptState("its contents make no sense");
  };
  const auto check_row = [&](const Row& row) {
    require(utf8::is_valid(row.service) && utf8::is_valid(row.name));
    for (const auto& [name, value] : row.labels)
      require(utf8::is_valid(name) && utf8::is_valid(value));
  };
  const auto check_window = [&](const Window& window) {
    require(window.step > Duration{} && window.step <= Duration::max() / 8 / Window::kSlots);
    require(window.newest >= 0 && window.newest <= Duration::max() / 8 / window.step);
  };
  for (const Caller& caller : snapshot.callers) {
    check_row(caller);
    for (const Quota& quota : caller.quotas) require(utf8::is_valid(quota.dimension));
    for (const Window* window : {&caller.recent, &caller.alerting, &caller.history}) {
      check_window(*window);
    }
  }
  for (const Queue& queue : snapshot.queues) check_row(queue);
  for (const Cache& cache : snapshot.caches) {
    check_row(cache);
    check_window(cache.recent);
  }
}

}  // namespace

void Seal(std::string& bytes) { bytes += Checksum(bytes); }

std::string EncodeState(const SavedState& state) {
  std::ostringstream stream;
  stream << kMagic << kStateVersion << '\n';
  {
    cereal::PortableBinaryOutputArchive archive(stream);
    archive(*state.snapshot, state);
  }
  std::string bytes = std::move(stream).str();
  Seal(bytes);
  return bytes;
}

SavedState DecodeState(std::string_view bytes) {
  std::string_view body = bytes;
  const std::string_view header = TakeUntil(body, '\n');
  const double version =
      header.starts_with(kMagic) ? ParseAmount(header.substr(kMagic.size())) : kUnknown;
  if (version > kStateVersion) {
    throw NewerState(
        fmt::format("its format is version {}, and this release reads up to version {}", version,
                    kStateVersion));
  }
  if (version != kStateVersion) throw CorruptState("it does not begin as a state file does");
  if (body.size() < kChecksumBytes ||
      !bytes.ends_with(Checksum(bytes.substr(0, bytes.size() - kChecksumBytes)))) {
    throw CorruptState("its checksum is wrong");
  }
  try {
    body.remove_suffix(kChecksumBytes);
    std::istringstream stream{std::string(body)};
    cereal::BoundedInput archive(stream, body.size());
    auto snapshot = std::make_shared<Snapshot>();
    SavedState state;
    archive(*snapshot, state);
    Validate(*snapshot);
    state.snapshot = std::move(snapshot);
    state.input_totals.gaps = state.positions.gaps;
    return state;
  } catch (const cereal::Exception&) {
    throw CorruptState("its contents are cut short or out of range");
  }
}

}  // namespace throttlewatch
