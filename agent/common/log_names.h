// The names that a log's path gives to the program that writes it. Any may be empty. Plain data.
#pragma once

#include <string>

namespace throttlewatch {

struct LogNames {
  std::string workload;  // a Kubernetes workload's or a Docker container's name
  std::string kubernetes_namespace;
  std::string file;  // from the file's name; the service of lines that name none in any way
};

}  // namespace throttlewatch
