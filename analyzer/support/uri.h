#pragma once

#include <string>
#include <string_view>

namespace trainlint {

/// A path, which may be relative, as it stands in a URI.
std::string percent_encoded(std::string_view path);

std::string uri_of_path(std::string_view path);
/// Empty for a URI that names no local file.
std::string path_of_uri(std::string_view uri);

}  // namespace trainlint
