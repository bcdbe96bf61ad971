// The second half of a scan: decides what each unknown file is. It is the rest of a position whose
// file was lost, a copy of something known, history, or a new log. Ingest thread only.
#pragma once

#include <list>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "input/file/scan.h"

namespace throttlewatch {

struct Lost {
  Position position;
  bool complete = false;  // nothing in it was left unread
};

struct Finds {
  std::list<Stranger> strangers;
  std::vector<Lost> lost;
  std::set<std::string> new_inputs;                               // looked at for the first time
  std::vector<std::pair<std::string, std::string>> just_rotated;  // origin, and path now
  std::map<std::string, std::vector<std::string>> listings;  // of the folders that were searched
};

void Adopt(const TailerOptions& options, Followed& followed, Finds& finds, ScanReport& report,
           const NoticeSink& notices, Time now);

}  // namespace throttlewatch
