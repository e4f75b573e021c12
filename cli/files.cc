#include "cli/files.h"

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <fstream>
#include <list>
#include <random>

#include "base/error.h"

namespace tl::cli {
namespace {

namespace fs = std::filesystem;

fs::path Native(const std::string& path) { return std::u8string(path.begin(), path.end()); }

std::string Utf8(const fs::path& path) {
  const std::u8string text = path.u8string();
  return {text.begin(), text.end()};
}

fs::file_status Status(const std::string& path) {
  std::error_code ignored;
  return fs::status(Native(path), ignored);
}

// A file on its way to its place. Unless it gets there, nothing is left of it.
class PendingFile {
 public:
  explicit PendingFile(const OutputFile& file) : file_(file), target_(Native(file.path)) {
    const fs::file_status status = Status(file.path);
    if (fs::is_directory(status)) Refuse(std::make_error_code(std::errc::is_a_directory));
    // A pipe or a device must be written into, not replaced.
    if (fs::is_other(status)) return;
    std::error_code problem;
    target_ = fs::absolute(target_, problem);
    if (!problem) target_ = fs::weakly_canonical(target_, problem);
    if (problem) Refuse(problem);
    temporary_ = target_.parent_path() / fmt::format(".tensorling-{:08x}.tmp", std::random_device()());
  }
  ~PendingFile() {
    std::error_code ignored;
    if (!temporary_.empty()) fs::remove(temporary_, ignored);
  }
  PendingFile(const PendingFile&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;

  bool Collides(const PendingFile& other) const { return !temporary_.empty() && target_ == other.target_; }

  void Write() const {
    std::ofstream stream(temporary_.empty() ? target_ : temporary_, std::ios::binary);
    if (stream) stream.write(file_.contents.data(), static_cast<std::streamsize>(file_.contents.size()));
    if (stream) stream.close();
    if (!stream) Refuse({errno, std::generic_category()});
  }

  void Commit() const {
    if (temporary_.empty()) return;
    std::error_code problem;
    if (const fs::file_status old = Status(file_.path); fs::exists(old)) {
      fs::permissions(temporary_, old.permissions(), problem);
    }
    fs::rename(temporary_, target_, problem);
    if (problem) Refuse(problem);
  }

 private:
  [[noreturn]] void Refuse(std::error_code problem) const {
    Fail(ErrorCode::kFile, "{}: cannot write it: {}", file_.path, problem.message());
  }

  const OutputFile& file_;
  fs::path target_;
  fs::path temporary_;
};

}  // namespace

bool Exists(const std::string& path) { return fs::exists(Status(path)); }
bool IsFolder(const std::string& path) { return fs::is_directory(Status(path)); }
bool IsAbsolute(const std::string& path) { return Native(path).is_absolute(); }

std::string Extension(const std::string& path) {
  std::string extension = Utf8(Native(path).extension());
  for (char& c : extension) {
    if (c >= 'A' && c <= 'Z') c += 'a' - 'A';
  }
  return extension;
}

std::vector<std::string> ListFiles(const std::string& folder) {
  std::vector<std::string> files;
  std::error_code problem;
  fs::recursive_directory_iterator entry(Native(folder), fs::directory_options::skip_permission_denied, problem);
  for (; !problem && entry != fs::recursive_directory_iterator(); entry.increment(problem)) {
    if (Utf8(entry->path().filename()).starts_with('.')) {
      entry.disable_recursion_pending();
    } else if (std::string path = Utf8(entry->path()); !IsFolder(path)) {
      files.push_back(std::move(path));
    }
  }
  if (problem) Fail(ErrorCode::kFile, "{}: cannot list it: {}", folder, problem.message());
  std::sort(files.begin(), files.end());
  return files;
}

void WriteAll(const std::vector<OutputFile>& files) {
  std::list<PendingFile> pending;
  for (const OutputFile& file : files) {
    const PendingFile& added = pending.emplace_back(file);
    for (const PendingFile& other : pending) {
      Require(&other == &added || !added.Collides(other), "{}: two outputs would be written to it", file.path);
    }
  }
  for (const PendingFile& file : pending) file.Write();
  for (const PendingFile& file : pending) file.Commit();
}

}  // namespace tl::cli
