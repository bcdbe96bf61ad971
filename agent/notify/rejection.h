// Reads a receiver's answer. Pure functions.
#pragma once

#include <string>

#include "http/client.h"
#include "notify/options.h"

namespace throttlewatch {

// Why the message was not accepted, or empty if it was. It quotes the service's own error text,
// with any of the receiver's secrets in it hidden.
std::string Rejection(const ReceiverOptions& receiver, const HttpReply& reply);

// Whether the reply objects to the message's content, so that a different one might be accepted.
bool RejectsContent(const HttpReply& reply);

}  // namespace throttlewatch
