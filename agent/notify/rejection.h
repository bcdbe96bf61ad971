// Reads a receiver's answer. Pure functions.
#pragma once

#include <string>

#include "http/client.h"
#include "notify/options.h"

namespace throttlewatch {

// Why the message was not taken; empty if it was. It quotes the service's own words, less any of
// the receiver's secrets that they echo.
std::string Rejection(const ReceiverOptions& receiver, const HttpReply& reply);

// Whether the answer finds fault with the message, so that another might be taken.
bool RejectsContent(const HttpReply& reply);

}  // namespace throttlewatch
