#include "decode/line_decoder.h"

#include "common/line_sink.h"
#include "common/text.h"
#include "decode/values.h"

namespace throttlewatch {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
// Docker cuts a line at 16 KiB, less a character that straddles the cut.
constexpr size_t kDockerPartBytes = 16380;

bool IsUtf16(std::string_view text) {
  return text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF") ||
         (text.size() >= 4 && text[1] == '\0' && text[3] == '\0');
}

}  // namespace

LineDecoder::LineDecoder(Dialect& dialect, DecodeListener& listener)
    : dialect_(&dialect),
      listener_(listener),
      own_(dialect.options().max_line_bytes),
      container_{own_, own_} {}

void LineDecoder::Decode(std::string_view line) {
  dialect_->keys_.ForgetIfFull();
  DecodeText(line, {.envelope = {}, .nesting = 0, .channel = &own_});
}

bool LineDecoder::unfinished() const {
  const auto holds = [](const Channel& channel) {
    return channel.objects.open() || !channel.parts.empty() || channel.parts_oversized;
  };
  return own_.objects.open() || holds(container_[0]) || holds(container_[1]);
}

void LineDecoder::Flush(bool at_end) {
  for (Channel* channel : {&own_, container_.data(), &container_[1]}) {
    if (at_end && (!channel->parts.empty() || channel->parts_oversized)) {
      DecodePart({.text = {}, .standard_error = channel == &container_[1]},
                 {.envelope = {}, .nesting = 0, .channel = &own_});
    }
    if (channel->objects.open()) Conclude(Cause::kBrokenJson);
    channel->objects.Drop();
  }
}

bool LineDecoder::HasWholeObject(std::string_view line) {
  const size_t brace = line.find('{');
  const std::string_view end = Trim(line);
  return brace != std::string_view::npos && (end.ends_with('}') || end.ends_with(']')) &&
         BracketScanner().Scan(line.substr(brace)) != std::string_view::npos;
}

void LineDecoder::DecodeText(std::string_view text, const Context& context) {
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  ObjectSplitter& objects = context.channel->objects;
  if (objects.open()) {
    if (objects.Continues(text)) return DecodeObjects(text, context);
    objects.Drop();
    Conclude(Cause::kBrokenJson);
  }
  const std::string_view trimmed = Trim(text);
  if (trimmed.empty()) return;
  if (IsUtf16(trimmed)) return Conclude(Cause::kUtf16);
  if (trimmed.front() == '{' && trimmed.back() == '}' && DecodeObject(trimmed, {}, context)) return;
  if (ObjectSplitter::Starts(trimmed)) return DecodeObjects(text, context);
  DecodePrefixed(text.substr(Indent(text)), context);
}

void LineDecoder::DecodeObjects(std::string_view text, const Context& context) {
  ObjectSplitter& objects = context.channel->objects;
  const size_t indent = Indent(text);
  bool failed = false;
  for (text = Trim(text); !text.empty();) {
    const auto found = objects.Next(text, indent);
    if (found == ObjectSplitter::Found::kOversized) Conclude(Cause::kOversized);
    failed = failed || found == ObjectSplitter::Found::kBroken;
    if (found == ObjectSplitter::Found::kObject && !DecodeObject(objects.object(), {}, context)) {
      failed = true;
    }
  }
  if (failed) Conclude(Cause::kBrokenJson);
}

void LineDecoder::DecodePrefixed(std::string_view text, Context context) {
  if (context.channel == &own_) {
    if (const auto part = ParseCri(text, context.envelope)) return DecodePart(*part, context);
  }
  const auto [words, rest] = ParsePrefix(Trim(text), context.envelope);
  if (rest.empty()) {
    Fields& none = dialect_->no_fields_;
    std::string& valid = dialect_->repaired_;
    valid.clear();
    // Of plain text, only a library's fixed sentence can be an event.
    if (Contains(words, "http")) AppendValidUtf8(words, valid);
    const Cause cause = dialect_->builder_.Build(none, valid, context.envelope, listener_);
    return Conclude(cause == Cause::kNoEvent ? Cause::kNotJson : cause);
  }
  if (rest.ends_with('}') && DecodeObject(rest, words, context)) return;
  // Monolog puts more after the object.
  const size_t end = BracketScanner().Scan(rest);
  const bool has_suffix = end < rest.size() && rest[end] == ' ';
  if (!has_suffix || !DecodeObject(rest.substr(0, end), words, context)) {
    Conclude(Cause::kBrokenJson);
  }
}

// False, with nothing told to the listener, if `text` is not one JSON object.
bool LineDecoder::DecodeObject(std::string_view text, std::string_view words,
                               const Context& context) {
  // After a key, it is an object from the middle of a line that lost its start.
  if (words.ends_with("\":")) return false;
  FieldReader& reader = dialect_->readers_[context.nesting];
  const FieldReader::Outcome outcome = reader.Read(text, dialect_->keys_);
  if (outcome == FieldReader::Outcome::kInvalid) return false;
  if (outcome == FieldReader::Outcome::kRepaired) Conclude(Cause::kInvalidUtf8);

  const Fields& fields = reader.fields();
  // Words before the object may name the event, but they were not checked to be UTF-8.
  std::string_view message = fields.Text(Field::kMessage);
  if (message.empty() && !words.empty() && ParseKind(words) != Kind::kNone) message = words;
  const bool is_container_log = fields.Has(Field::kStream) && fields.Has(Field::kMessage) &&
                                !fields.HasAny(Field::kEvent, Field::kStatus);
  if (is_container_log && DecodeWrapped(fields, context)) return true;

  Cause cause = dialect_->builder_.Build(fields, message, context.envelope, listener_);
  if (cause == Cause::kNoEvent) {
    if (DecodeWrapped(fields, context)) return true;
    if (fields.null_message && fields.HasAny(Field::kUnit, Field::kTag)) {
      cause = Cause::kMessageWithheld;
    }
  }
  Conclude(cause);
  return true;
}

// Decodes the line that `outer` carries as a string, if it does.
bool LineDecoder::DecodeWrapped(const Fields& outer, Context context) {
  if (!outer.HasTrait(Field::kMessage, kMayHoldJson) || ++context.nesting == Dialect::kMaxNesting) {
    return false;
  }
  const std::string_view service =
      outer.Has(Field::kService) ? outer[Field::kService].text : WeakService(outer);
  if (!service.empty()) context.envelope.service = service;
  if (outer.Has(Field::kTime)) context.envelope.time = outer[Field::kTime].text;

  const std::string_view text = outer[Field::kMessage].text;
  const std::string_view stream = outer.Text(Field::kStream);
  if (context.channel == &own_ && (stream == "stdout" || stream == "stderr")) {
    DecodeDockerPart(text, stream == "stderr", context);
    return true;
  }
  std::string_view object = Trim(text);
  if (object.starts_with("@cee:")) object = Trim(object.substr(5));
  return object.starts_with('{') && object.ends_with('}') && DecodeObject(object, {}, context);
}

// Docker ends a line's last part with a newline. Shippers that copy its shape strip that, so
// without one, a part is the last unless it is as long as Docker's parts are, or leaves an object
// open.
void LineDecoder::DecodeDockerPart(std::string_view text, bool standard_error,
                                   const Context& context) {
  if (text.ends_with('\n')) return DecodePart({text, standard_error}, context);
  const Channel& channel = container_[standard_error ? 1 : 0];
  if (text.starts_with('{') && BracketScanner().Scan(text) == text.size()) {
    // Whatever is held will never get its end.
    if (!channel.parts.empty() || channel.parts_oversized)
      DecodePart({{}, standard_error}, context);
    return DecodePart({text, standard_error}, context);
  }
  bool more = text.size() >= kDockerPartBytes;
  // After a part of full size, a short one is the last.
  if (!more && channel.parts.size() < kDockerPartBytes && !channel.parts_oversized &&
      (channel.parts.empty() ? text : channel.parts).starts_with('{')) {
    BracketScanner scanner;
    more = scanner.Scan(channel.parts) == std::string_view::npos &&
           scanner.Scan(text) == std::string_view::npos;
  }
  DecodePart({text, standard_error, !more}, context);
}

void LineDecoder::DecodePart(const ContainerPart& part, Context context) {
  Channel& channel = container_[part.standard_error ? 1 : 0];
  context.channel = &channel;
  if (part.last && channel.parts.empty() && !channel.parts_oversized) {
    return DecodeText(part.text, context);
  }
  if (channel.parts.size() + part.text.size() > dialect_->options().max_line_bytes) {
    channel.parts_oversized = true;
  }
  if (!channel.parts_oversized) channel.parts += part.text;
  if (!part.last) return;
  if (channel.parts_oversized) {
    Conclude(Cause::kOversized);
  } else {
    channel.parts.reserve(channel.parts.size() + kLinePadding);
    DecodeText(channel.parts, context);
  }
  channel.parts.clear();
  channel.parts_oversized = false;
}

}  // namespace throttlewatch
