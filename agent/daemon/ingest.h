// The inputs and the pipeline that they feed, on the ingest loop. This is the one thread that
// touches the tally; everyone else gets captures.
#pragma once

#include <boost/asio/io_context.hpp>
#include <list>
#include <memory>
#include <optional>

#include "config/config.h"
#include "count/pipeline.h"
#include "input/file/file_input.h"
#include "input/journal/journal_input.h"
#include "input/stdin_input.h"
#include "input/udp_input.h"
#include "metrics/view.h"
#include "state/format.h"

namespace throttlewatch {

// Counters and the offsets that they belong to, from between two turns of reading.
struct Capture {
  View view;
  std::shared_ptr<SavedState> state;  // if it was asked for
  uint64_t revision = 0;
};

class Ingest {
 public:
  // `udp` is bound, or not open.
  Ingest(boost::asio::io_context& loop, const Config& config, std::optional<SavedState> saved,
         boost::asio::ip::udp::socket udp, size_t max_open_files, NoticeSink notices);

  // Keeps counters and positions.
  void Reconfigure(const Config& config);

  // Rises whenever there is something new to save.
  uint64_t Revision();

  // Who will see a capture's counters. Only a scraper computes rates from them.
  enum class Audience { kNoScraper, kScraper, kPrometheus };

  // The state is included unless its revision is one that `is_saved`.
  Capture Take(Audience audience, const std::function<bool(uint64_t)>& is_saved);

  // Whether lines that could not be read again have come since the state was last captured.
  bool HasFleetingLines() { return FleetingCount() != fleeting_captured_; }

  // Any thread may use it.
  const Activity& activity() const { return *tailer_->activity(); }

  // Throws BadExport.
  void Export(const OtlpExport& given);

  void Expire();
  void SetAlerts(std::shared_ptr<const AlertStatus> alerts) { alerts_ = std::move(alerts); }
  void SetReloadSucceeded(bool succeeded) { reload_succeeded_ = succeeded; }

  // Counts what would be lost with the process.
  void Drain();

 private:
  void ConfigurePipeline(const Config& config);
  void OpenJournals(const Config& config, const std::vector<JournalPosition>& positions);
  std::vector<JournalPosition> JournalPositions() const;
  void EndCatchingUpIfAllIsRead();
  void OpenStdin(const Config& config);
  TailerOptions TailerOptionsOf(const Config& config) const;
  ArrivalClock Clock();
  InputTotals CurrentTotals();
  uint64_t FleetingCount();

  boost::asio::io_context& loop_;
  NoticeSink notices_;
  size_t max_open_files_;
  size_t max_callers_ = 0;
  bool reload_succeeded_ = true;
  uint64_t fleeting_captured_ = 0;
  std::string udp_address_;
  std::string config_path_;
  std::shared_ptr<const AlertStatus> alerts_ = std::make_shared<AlertStatus>();
  InputTotals earlier_totals_;  // from before this run

  Pipeline pipeline_;
  std::optional<Source> otlp_;
  uint64_t otlp_exports_ = 0;
  std::optional<Tailer> tailer_;
  std::list<JournalInput> journals_;
  uint64_t ended_journals_revision_ = 0;
  std::optional<FileInput> files_;
  std::optional<StdinInput> stdin_;
  std::optional<UdpInput> udp_;
  std::vector<Input*> inputs_;  // those of the three that are open
};

}  // namespace throttlewatch
