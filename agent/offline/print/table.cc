#include "offline/print/table.h"

#include <fmt/format.h>

#include <cassert>

#include "common/text.h"

namespace throttlewatch {
namespace {

constexpr size_t kGutter = 2;
constexpr size_t kProseColumns = 100;

// fmt knows which characters are double width, but has no function for a text's width. So this pads
// the text to as many columns as it has bytes, and works out the width from the padding.
size_t DisplayWidth(std::string_view text) {
  return 2 * text.size() - fmt::formatted_size("{:{}}", text, text.size());
}

}  // namespace

void Table::Add(std::vector<std::string> cells) {
  assert(cells.size() <= columns_.size());
  cells.resize(columns_.size());
  for (std::string& cell : cells) cell = Printable(cell);
  rows_.push_back(std::move(cells));
}

std::string Table::Render(size_t indent) const {
  std::vector<size_t> widths(columns_.size());
  for (const auto& row : rows_) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], DisplayWidth(row[i]));
  }
  std::string out;
  for (const auto& row : rows_) {
    std::string line(indent, ' ');
    for (size_t i = 0; i < row.size(); ++i) {
      if (widths[i] == 0) continue;
      const std::string padding(widths[i] - DisplayWidth(row[i]), ' ');
      line += columns_[i] == kLeft ? row[i] + padding : padding + row[i];
      line.append(kGutter, ' ');
    }
    line.erase(line.find_last_not_of(' ') + 1);
    out += line + '\n';
  }
  return out;
}

std::string Wrap(std::string_view lead, std::string_view text) {
  const std::string printable = Printable(text);
  std::string out(lead);
  size_t column = lead.size();
  for (std::string_view rest = printable; !rest.empty();) {
    const std::string_view word = TakeUntil(rest, ' ');
    if (column > lead.size()) {
      const bool fits = column + 1 + DisplayWidth(word) <= kProseColumns;
      out += fits ? " " : '\n' + std::string(lead.size(), ' ');
      column = fits ? column + 1 : lead.size();
    }
    out += word;
    column += DisplayWidth(word);
  }
  return out + '\n';
}

}  // namespace throttlewatch
