#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace tl::cli {

// The member `name` of the zip archive with which `file` ends, if there is such an archive and member.
std::optional<std::string> ReadZipMember(std::string_view file, std::string_view name);

}  // namespace tl::cli
