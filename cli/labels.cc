#include "cli/labels.h"

#include <algorithm>

#include "base/error.h"
#include "cli/report.h"

namespace tl::cli {
namespace {

std::string_view Trim(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t") + 1);
}

}  // namespace

std::vector<std::string> ParseLabels(std::string_view text) {
  Require(!text.starts_with("\xff\xfe") && !text.starts_with("\xfe\xff") && text.find('\0') == std::string_view::npos,
          "it is UTF-16, or is not text; save it as UTF-8");
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);

  std::vector<std::string> labels;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    labels.emplace_back(Trim(line));
    Require(IsUtf8(labels.back()), "line {} is not UTF-8; save the file as UTF-8", labels.size());
    text.remove_prefix(line.size());
    // Converting CRLF to CRLF once more gives CR CR LF.
    text.remove_prefix(text.starts_with("\r\r\n") ? 3
                       : text.starts_with("\r\n") ? 2
                                                  : std::min<size_t>(text.size(), 1));
  }
  while (!labels.empty() && labels.back().empty()) labels.pop_back();
  Require(!labels.empty(), "it holds no labels");
  return labels;
}

}  // namespace tl::cli
