#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tl::cli {

// One label per line of UTF-8 text. Line N is class N - 1, so only blank lines at the end are dropped.
std::vector<std::string> ParseLabels(std::string_view text);

}  // namespace tl::cli
