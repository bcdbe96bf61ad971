// Learns which places in a path hold ids, from how many different values they bring. After
// shop.example.com/items/red-mug and 79 other names of items, all of them are
// shop.example.com/items/:id. Ingest thread only; bounded memory.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace throttlewatch {

class PathFolder {
 public:
  // More than the endpoints that callers use under one path of an API.
  static constexpr size_t kValuesOfAnId = 80;

  // `api` with an id at each place that has been learnt. The result lasts until the next call.
  // What is learnt holds for all who call the host, or for a path with no host, for one service.
  std::string_view Fold(std::string_view service, std::string_view api);

  // Notes the values in an `api` that Fold has returned. True if a place has now been learnt.
  bool Learn(std::string_view service, std::string_view api);

  // A place is a hash of all that comes before it.
  std::vector<uint64_t> Export() const;
  void Restore(const std::vector<uint64_t>& places) {
    learnt_.insert(places.begin(), places.end());
  }

 private:
  boost::unordered_flat_set<uint64_t> learnt_;
  boost::unordered_flat_map<uint64_t, std::vector<uint32_t>> values_;  // hashes, by place
  std::string folded_;
};

}  // namespace throttlewatch
