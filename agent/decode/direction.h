// Tells a call that a program made from a request that it served. A server's access lines use the
// same keys as a client's, and a 429 that it sent must never page as one that it received. Pure
// functions.
#pragma once

#include <string_view>

#include "decode/fields.h"

namespace throttlewatch {

// Whether the fields show that a server wrote the line, about a request to it.
bool IsInbound(const Fields& fields);

// Whether the line says what was called: an `api`, a host or a whole URL.
bool NamesTarget(const Fields& fields);

// Whether `address` is on the Internet, and not private or loopback. It may have a port, or be the
// first of a list. A name is not an address.
bool IsPublicAddress(std::string_view address);

}  // namespace throttlewatch
