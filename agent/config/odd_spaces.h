// Finds the characters that look like a space in an editor but are not one to YAML. They come with
// text that is pasted from a web page or a chat, and YAML's own complaint is about something else.
#pragma once

#include <string>
#include <string_view>

namespace throttlewatch {

// Throws UserError, with the line, if one of them indents a line or follows a key's colon or a
// list's dash. Inside a value, a block of text or a comment they are left alone.
void RejectOddSpaces(std::string_view text, const std::string& file);

}  // namespace throttlewatch
