// Paths as text. Nothing here touches a file.
#ifndef TENSORFLOW_CORE_PLATFORM_PATH_H_
#define TENSORFLOW_CORE_PLATFORM_PATH_H_

#include "tensorflow/core/platform/str_util.h"

namespace tensorflow {
namespace io {

inline bool IsAbsolutePath(StringPiece path) { return path.starts_with("/"); }

// One slash goes between the parts that are not empty.
template <class... Parts>
string JoinPath(const Parts&... parts) {
  string path;
  for (StringPiece part : {StringPiece(parts)...}) {
    if (!path.empty() && !part.empty()) {
      if (path.back() != '/') path += '/';
      part.Consume("/");
    }
    path.append(part.data(), part.size());
  }
  return path;
}

inline StringPiece Basename(StringPiece path) {
#ifdef _WIN32
  return path.substr(path.find_last_of("/\\") + 1);
#else
  return path.substr(path.rfind('/') + 1);
#endif
}

inline StringPiece Dirname(StringPiece path) {
  const size_t start = path.size() - Basename(path).size();
  return path.substr(0, start > 1 ? start - 1 : start);
}

inline StringPiece Extension(StringPiece path) {
  const StringPiece name = Basename(path);
  return name.contains(".") ? name.substr(name.rfind('.') + 1) : StringPiece();
}

// Without doubled slashes, and with "." and ".." worked out.
inline string CleanPath(StringPiece path) {
  std::vector<string> parts;
  for (const string& part : str_util::Split(path, '/', str_util::SkipEmpty())) {
    if (part == ".." && !parts.empty() && parts.back() != "..") {
      parts.pop_back();
    } else if (part != "." && !(part == ".." && IsAbsolutePath(path))) {
      parts.push_back(part);
    }
  }
  const string clean = (IsAbsolutePath(path) ? "/" : "") + str_util::Join(parts, "/");
  return clean.empty() ? "." : clean;
}

}  // namespace io
}  // namespace tensorflow

#endif
