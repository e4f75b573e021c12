#pragma once

#include <string>
#include <string_view>

namespace tl {

// For a file that is not what was `expected` ("a SavedModel"): a message that says what it is, and what to do about it.
std::string DescribeWrongFile(std::string_view file, std::string_view expected);

}  // namespace tl
