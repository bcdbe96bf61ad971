// An event that outlives its line. It keeps its storage from one use to the next, and may be moved.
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
    // One huge id must not stay allocated in every slot that has had one.
    if (size > text_.size() || text_.size() > size + kSpareBytes) {
      text_ = std::vector<char>(size + kSpareBytes / 32);
    }
    char* at = text_.data();
    ForEachView([&](std::string_view& view) {
      view = {at, view.copy(at, view.size())};
      at += view.size();
    });
  }

  Event& event() { return event_; }

 private:
  static constexpr size_t kSpareBytes = 1024;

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
