#pragma once

#include <span>
#include <string>
#include <string_view>

namespace tl {

// For the message about an unknown name: `the nearest are "a", "b"`.
std::string NearNames(std::string_view wanted, std::span<const std::string_view> names);

}  // namespace tl
