// What is known about the paths of providers' APIs: where they have a name that a customer chose,
// and where they name a model. An id such as 4711 shows itself, but "octocat" is known to be one
// only by its place. Pure functions.
#pragma once

#include <string_view>

namespace throttlewatch {

// In a route, these stand for one segment that is an id, and for all the rest of the path.
inline constexpr std::string_view kIdInRoute = "*";
inline constexpr std::string_view kRestInRoute = "**";

// The route that a whole path of this host follows, or empty. S3's paths are all "**".
std::string_view RouteOfHost(std::string_view host, std::string_view path);

// What the segments after `segment` are, or empty if that is not known. For "repos" and
// "ann/app/labels/bug" it is "*/*/labels/*".
std::string_view RouteAfter(std::string_view segment, std::string_view rest_of_path);

// Whether a segment is the API's own word, though it stands where an id could: /users/me.
bool IsFixedWord(std::string_view segment);

// The model that a path names, as Google's, Azure's and Bedrock's do, or empty.
std::string_view ModelInPath(std::string_view path);

}  // namespace throttlewatch
