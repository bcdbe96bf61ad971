// One line's fields as labels, amounts and spans, and the remarks on those that could not be read.
// Ingest thread only; fixed memory.
#pragma once

#include <boost/container/static_vector.hpp>
#include <span>
#include <string_view>

#include "common/number.h"
#include "common/time.h"
#include "decode/fields.h"
#include "event/cause.h"

namespace throttlewatch {

// Anything larger is a mistake, and would swamp a histogram's sum for good.
inline constexpr double kMaxAmount = 1e18;
inline constexpr double kMaxSpanSeconds = 400 * 86400.0;

class LineValues {
 public:
  struct KeyRemark {
    Cause cause;
    std::string_view key;
  };

  explicit LineValues(size_t max_label_bytes) : max_label_bytes_(max_label_bytes) {}

  void Start(Fields& fields) {
    fields_ = &fields;
    remarks_.clear();
  }

  const Fields& fields() const { return *fields_; }

  // The text of a field that the event takes as it is. Like Amount and Span, it marks it as used.
  std::string_view Take(Field field) {
    fields_->MarkUsed(field);
    return fields_->Text(field);
  }

  // `field` is the one to name if the text is too long.
  std::string_view Label(std::string_view text, Field field) {
    return text.size() > max_label_bytes_ ? Cut(text, KeyOf(field)) : text;
  }
  std::string_view Label(std::string_view text, const Key& key) {
    return text.size() > max_label_bytes_ ? Cut(text, key.path) : text;
  }

  // A negative number is a provider's way to say "unknown", and no fault of the log's.
  double Amount(Field field) {
    if (!fields_->Has(field)) return kUnknown;
    const double number = ParseReal((*fields_)[field].text);
    if (!(number <= kMaxAmount)) {
      Remark(Cause::kBadField, field);
      return kUnknown;
    }
    fields_->MarkUsed(field);
    return number >= 0 ? number : kUnknown;
  }

  // Seconds. Only for a field that the line has.
  double Span(Field field, bool bare_is_seconds, Cause no_unit);

  // Remarks wait until the line is known to count: an ignored line's fields are nobody's concern.
  void Remark(Cause cause, Field field);
  std::span<const KeyRemark> remarks() const { return {remarks_.data(), remarks_.size()}; }

 private:
  std::string_view KeyOf(Field field) const;
  std::string_view Cut(std::string_view text, std::string_view key);

  size_t max_label_bytes_;
  Fields* fields_ = nullptr;
  boost::container::static_vector<KeyRemark, 16> remarks_;
};

}  // namespace throttlewatch
