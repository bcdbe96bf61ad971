// One export of OpenTelemetry's protocol, OTLP, and the spans or log records in it. The protobuf
// and the JSON reader give the same records, and know nothing of what they mean. One thread.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <stdexcept>
#include <string_view>
#include <vector>

namespace throttlewatch {

struct OtlpExport {
  enum class Signal { kTraces, kLogs, kEither };  // only JSON says for itself which it is
  enum class Encoding { kProtobuf, kJson };

  std::string_view body;  // padded (kLinePadding)
  Signal signal = Signal::kEither;
  Encoding encoding = Encoding::kJson;
};

// The body is not an export. The message says why, and quotes nothing from it.
class BadExport : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A list stands for its first item. A map has no text, and its members follow it one level deeper.
struct OtlpAttribute {
  std::string_view key;  // 16 bytes from its start are readable
  std::string_view text;
  int depth = 0;
};

// Its views last until the reader goes on to the next record.
struct OtlpRecord {
  enum class Kind { kLog, kClientSpan, kServerSpan, kOtherSpan };

  Kind kind = Kind::kLog;
  // Hashes, which are 0 where there is no id. Those of the two spans include the trace's.
  uint64_t trace = 0;
  uint64_t span = 0;
  uint64_t parent = 0;
  uint64_t start_ns = 0;
  uint64_t end_ns = 0;  // a log record's time
  std::string_view trace_state;
  // The resource's come first. A log record's body and a span's errors are among them.
  std::vector<OtlpAttribute> attributes;
  size_t resource_attributes = 0;
};

using OtlpVisitor = std::function<void(const OtlpRecord&)>;

// Puts a record together for either reader, within these limits. What is beyond them is left out.
class OtlpRecordBuilder {
 public:
  // The SDKs keep at most 128 attributes of a span, unless they are told otherwise.
  static constexpr size_t kMostAttributes = 1024;
  // Each record repeats the resource's, so many or long ones would multiply the work.
  static constexpr size_t kMostResourceAttributes = 64;
  static constexpr size_t kLongestResourceText = 1024;
  static constexpr int kDeepestMap = 4;

  // The keys under which the parts of a record that are not attributes are filed.
  static const std::string_view kBodyKey;
  static const std::string_view kEventNameKey;
  static const std::string_view kStatusMessageKey;

  void StartResource();
  void EndResource();
  OtlpRecord& StartRecord(OtlpRecord::Kind kind);

  void AddText(std::string_view key, std::string_view text, int depth);
  void AddNumber(std::string_view key, int64_t number, int depth);
  void AddNumber(std::string_view key, double number, int depth);
  void SetSpanKind(int64_t number);
  void SetIds(std::string_view trace, std::string_view span, std::string_view parent);

 private:
  static constexpr size_t kLongestNumber = 32;

  template <typename Number>
  void AddAsText(std::string_view key, Number number, int depth);

  OtlpRecord record_;
  bool in_resource_ = false;
  std::array<std::array<char, kLongestNumber>, kMostAttributes> numbers_{};
};

}  // namespace throttlewatch
