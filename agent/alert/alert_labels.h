// An alert's identity: alertname, severity, and the labels of what it is about. Thousands
// of alerts are copied for each receiver, view and save, so copies share their texts. Any thread
// may use its own copy.
#pragma once

#include <initializer_list>
#include <map>
#include <memory>
#include <string>

namespace throttlewatch {

// NOLINTBEGIN(readability-identifier-naming): it is used as a standard container is.
class AlertLabels {
 public:
  using Map = std::map<std::string, std::string>;
  using value_type = Map::value_type;

  AlertLabels() = default;
  AlertLabels(std::initializer_list<value_type> labels) : AlertLabels(Map(labels)) {}
  explicit AlertLabels(Map labels) : map_(std::make_shared<const Map>(std::move(labels))) {}

  const Map& map() const {
    static const Map kNone;
    return map_ != nullptr ? *map_ : kNone;
  }
  Map::const_iterator begin() const { return map().begin(); }
  Map::const_iterator end() const { return map().end(); }
  Map::const_iterator find(const std::string& name) const { return map().find(name); }

  AlertLabels With(const std::string& name, const std::string& value) const {
    Map labels = map();
    labels[name] = value;
    return AlertLabels(std::move(labels));
  }

  // Lets the state file's reader fill this as it would a map.
  void insert(Map::const_iterator /*hint*/, const value_type& label) {
    *this = With(label.first, label.second);
  }

  bool operator==(const AlertLabels& other) const { return map() == other.map(); }
  bool operator<(const AlertLabels& other) const {
    return map_ != other.map_ && map() < other.map();
  }

 private:
  std::shared_ptr<const Map> map_;
};
// NOLINTEND(readability-identifier-naming)

}  // namespace throttlewatch
