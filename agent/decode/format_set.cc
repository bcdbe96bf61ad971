#include "decode/format_set.h"

#include <algorithm>

#include "decode/envelope.h"
#include "decode/needed_words.h"
#include "decode/refusal_text.h"

namespace throttlewatch {

FormatSet::FormatSet(std::vector<LogFormat> formats, WordList::Search search)
    : formats_(std::move(formats)) {
  std::vector<Word> words;
  const auto meaning_of = [&](const Word& word) -> Meaning& {
    const auto known = std::find(words.begin(), words.end(), word);
    if (known != words.end()) return meanings_[known - words.begin()];
    words.push_back(word);
    return meanings_.emplace_back();
  };

  for (const std::string_view keyword : RefusalKeywords()) {
    for (const Word& word : NeededWords(std::string(keyword))) {
      meaning_of(word).may_be_refusal = true;
    }
  }
  // This envelope has text after the message, so the end of such a line is not the message's end.
  meaning_of({std::string(kRepeatedMessage)});

  for (size_t place = 0; place < formats_.size(); ++place) {
    const LogFormat& format = formats_[place];
    if (!format.match || !format.match_in.empty()) continue;
    const std::vector<Word> needed = format.contains.empty() ? NeededWords(format.match->text())
                                                             : std::vector{Word{format.contains}};
    for (const Word& word : needed) meaning_of(word).formats.push_back(place);
    if (needed.empty()) wordless_.push_back(place);
  }
  words_ = std::make_unique<WordList>(std::move(words), search);
}

}  // namespace throttlewatch
