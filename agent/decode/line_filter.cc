#include "decode/line_filter.h"

#include "common/text.h"
#include "decode/object_splitter.h"

namespace throttlewatch {
namespace {

// Whether the decoder would take the line for anything but prose, by how it begins or ends.
bool HasOddEnds(std::string_view line) {
  const std::string_view text = Trim(line);
  return text.empty() || text.ends_with('}') || text.starts_with(kByteOrderMark) || IsUtf16(text) ||
         ObjectSplitter::Starts(text) || TextStream::BeginsTraceback(text);
}

}  // namespace

inline bool LineFilter::ByteFinder::IsIn(std::string_view line) {
  if (next_ == nullptr || next_ < line.begin()) {
    const std::string_view rest(line.begin(), end_);
    next_ = rest.begin() + std::min(rest.find(byte_), rest.size());
  }
  return next_ < line.end();
}

void LineFilter::Expect(std::string_view block) {
  for (ByteFinder* finder : {&escapes_, &braces_, &equals_signs_, &backslashes_}) {
    finder->Expect(block);
  }
}

std::optional<Cause> LineFilter::PassOver(std::string_view line, const Streams& streams) {
  Envelope envelope;
  const std::optional<ContainerPart> part = ParseCri(line, envelope);
  if (part && !part->last) return std::nullopt;
  const size_t stream = !part ? 0 : part->standard_error ? 2 : 1;
  if (streams[stream]->in_traceback()) return std::nullopt;
  const std::optional<Cause> cause = CauseIfEmpty(part ? part->text : line);
  if (cause) {
    passed_[stream].push_back(line);
    is_behind_ = true;
  }
  return cause;
}

inline std::optional<Cause> LineFilter::CauseIfEmpty(std::string_view line) {
  if (HasOddEnds(line) || classifier_.formats().LineMightMatter(line)) return std::nullopt;
  // A colour code may stand in the middle of a word.
  if (escapes_.IsIn(line)) return std::nullopt;
  if (braces_.IsIn(line) && FindObject(line) != std::string_view::npos) return std::nullopt;
  return equals_signs_.IsIn(line) ? CauseIfPairsAreEmpty(line) : Cause::kPlainText;
}

std::optional<Cause> LineFilter::CauseIfPairsAreEmpty(std::string_view line) {
  // A value is unescaped before it is searched, and may then have a word that the line has not.
  if (backslashes_.IsIn(line)) return std::nullopt;
  Envelope envelope;
  keys_.ForgetIfFull();
  const bool is_logfmt = logfmt_.Read(RemoveTextEnvelopes(line, envelope), keys_);
  if (classifier_.FieldsMightMatter(logfmt_.fields())) return std::nullopt;
  return is_logfmt ? Cause::kNoEvent : Cause::kPlainText;
}

void LineFilter::CatchUp(const Streams& streams) {
  for (size_t stream = 0; stream < streams.size(); ++stream) {
    CatchUp(*streams[stream], passed_[stream]);
    passed_[stream].clear();
  }
  is_behind_ = false;
}

// Goes back until it has met both a line that begins afresh and a line with a time, since nothing
// before those can matter. That is usually the very last line.
void LineFilter::CatchUp(TextStream& stream, const std::vector<std::string_view>& passed) {
  bool has_start = false;
  bool has_time = false;
  for (auto line = passed.rbegin(); line != passed.rend() && !(has_start && has_time); ++line) {
    Envelope envelope;
    const std::optional<ContainerPart> part = ParseCri(*line, envelope);
    const OwnText own = ReadOwnText(part ? part->text : *line, envelope);
    if (has_start && own.time.empty()) continue;
    to_show_.push_back(own);
    has_start = has_start || TextStream::BeginsAfresh(own);
    has_time = has_time || !own.time.empty();
  }
  for (; !to_show_.empty(); to_show_.pop_back()) stream.Next(to_show_.back());
}

}  // namespace throttlewatch
