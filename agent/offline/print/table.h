// Aligned columns and wrapped prose for a terminal. All text is made printable on its way in, so
// that a log cannot send escape codes to the terminal. One thread per object.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace throttlewatch {

class Table {
 public:
  enum Align { kLeft, kRight };

  explicit Table(std::vector<Align> columns) : columns_(std::move(columns)) {}

  // A row may be short. A heading is a row like any other.
  void Add(std::vector<std::string> cells);

  // A column that is empty in every row takes no room, and no line ends in a space.
  std::string Render(size_t indent = 2) const;

 private:
  std::vector<Align> columns_;
  std::vector<std::vector<std::string>> rows_;
};

// `text` in lines of at most 100 columns, the first after `lead` and the others under it. A longer
// word is not broken.
std::string Wrap(std::string_view lead, std::string_view text);

}  // namespace throttlewatch
