// All the formats that an input is read with, and the words that make a text worth trying them on.
// Nearly every line of most logs has none of those words. It never changes, so any thread may use
// it.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "decode/log_format.h"
#include "decode/word_finder.h"

namespace throttlewatch {

class FormatSet {
 public:
  // What it means that a text has one of the words.
  struct Meaning {
    bool may_be_refusal = false;
    std::vector<size_t> formats;  // whose patterns might match the text, by their places in the set
  };

  // The first format that a line matches is the one that reads it.
  explicit FormatSet(std::vector<LogFormat> formats,
                     WordList::Search search = WordList::Search::kOn);

  const std::vector<LogFormat>& formats() const { return formats_; }
  const WordList& words() const { return *words_; }
  const Meaning& MeaningOf(size_t word) const { return meanings_[word]; }

  // The formats whose patterns need no particular word, and so must be tried on every text.
  std::span<const size_t> wordless() const { return wordless_; }

 private:
  std::vector<LogFormat> formats_;
  std::unique_ptr<WordList> words_;
  std::vector<Meaning> meanings_;  // in the order of the words
  std::vector<size_t> wordless_;
};

}  // namespace throttlewatch
