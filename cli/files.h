// Files and folders, named by UTF-8 paths.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/file.h"

namespace tl::cli {

inline std::string_view AsText(const Bytes& bytes) {
  return {reinterpret_cast<const char*>(bytes.view.data()), bytes.view.size()};
}

bool Exists(const std::string& path);
bool IsFolder(const std::string& path);
bool IsAbsolute(const std::string& path);

// In lower case, with its dot.
std::string Extension(const std::string& path);

// The files in `folder` and below it, sorted. Names that begin with a dot are left out.
std::vector<std::string> ListFiles(const std::string& folder);

struct OutputFile {
  std::string path;
  std::string contents;
};

// Writes each file under another name, and renames them only once all are whole.
void WriteAll(const std::vector<OutputFile>& files);

}  // namespace tl::cli
