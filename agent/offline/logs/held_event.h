// A copy of an Event that owns its text, so that it can outlive the line it came from. It reuses
// its storage from one Assign to the next, and may be moved.
#pragma once

#include <vector>

#include "event/event.h"

namespace throttlewatch {

class HeldEvent {
 public:
  void Assign(const Event& event) {
    event_ = event;
    quotas_.assign(event.quotas.begin(), event.quotas.end());
    labels_.assign(event.labels.begin(), event.labels.end());
    event_.quotas = quotas_;
    event_.labels = labels_;
    size_t size = 0;
    ForEachView([&](std::string_view& view) { size += view.size(); });
    // Reallocate if the buffer is far too large as well, so that one huge id does not keep
    // its memory.
    if (size > text_.size() || text_.size() > size + kSpareBytes) {
      text_ = std::vector<char>(size + kHeadroomBytes);
    }
    char* at = text_.data();
    ForEachView([&](std::string_view& view) {
      view = {at, view.copy(at, view.size())};
      at += view.size();
    });
  }

  Event& event() { return event_; }

 private:
  static constexpr size_t kSpareBytes = 1024;   // the most unused room that is kept
  static constexpr size_t kHeadroomBytes = 32;  // so that a slightly longer event still fits

  template <typename Visit>
  void ForEachView(const Visit& visit) {
    visit(event_.service);
    visit(event_.name);
    visit(event_.request_id);
    visit(event_.attempt_id);
    visit(event_.retry_of);
    visit(event_.time);
    for (QuotaReading& quota : quotas_) visit(quota.dimension);
    for (LabelView& label : labels_) visit(label.value);  // a label's name belongs to the config
  }

  Event event_;
  std::vector<char> text_;
  std::vector<QuotaReading> quotas_;
  std::vector<LabelView> labels_;
};

}  // namespace throttlewatch
