// The large responses that clients have yet to finish reading. Each holds a view or a text of some
// megabytes, so this bounds how many different ones there are. The server's thread only.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace throttlewatch {

class BodiesInFlight {
 public:
  using More = std::function<bool(std::string&)>;  // as in WebResponse

  // Wraps `more`, which holds `content`. Bodies with the same content count as one.
  More Track(const void* content, More more);

  // Whether a body with new content may begin. To make room, it ends those that have stalled.
  bool MakeRoom();

 private:
  struct Body {
    const void* content;
    More more;  // empty once it has been ended
    std::chrono::steady_clock::time_point last_read;
  };

  bool HasRoom();

  std::vector<std::weak_ptr<Body>> bodies_;
};

}  // namespace throttlewatch
