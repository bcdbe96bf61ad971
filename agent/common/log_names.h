// What a log's path says about whose lines it holds. Any of them may be empty. Plain data.
#pragma once

#include <string>

namespace throttlewatch {

struct LogNames {
  std::string workload;  // a Kubernetes workload's or a Docker container's name
  std::string kubernetes_namespace;
  std::string file;  // for lines that name no service in any way
};

}  // namespace throttlewatch
