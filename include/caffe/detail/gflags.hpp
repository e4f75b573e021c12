// What programs get of gflags through Caffe, unless they have included the real one. That may also follow: see
// glog.hpp.
//
// As there, --help and a wrong command line end the program, with status 1.
#ifndef CAFFE_DETAIL_GFLAGS_HPP_
#define CAFFE_DETAIL_GFLAGS_HPP_

#include "caffe/detail/glog.hpp"

#ifndef GFLAGS_GFLAGS_H_

#include <cstdint>
#include <functional>
#include <iostream>
#include <locale>
#include <map>
#include <sstream>
#include <string>
#include <vector>

namespace tensorling {
namespace compat {
namespace flags {

struct Flag {
  std::string file;
  std::string help;  // With the type and the default.
  bool is_bool;
  std::function<bool(const std::string&)> set;
};

struct Table {
  std::map<std::string, Flag> flags;
  std::string usage;
  std::string version;
};

inline Table& TheTable() {
  static Table table;
  return table;
}

inline bool Parse(const std::string& text, std::string* value) { return *value = text, true; }

inline bool Parse(std::string text, bool* value) {
  for (char& c : text) c = std::tolower(c, std::locale::classic());
  const bool yes = text == "1" || text == "t" || text == "true" || text == "y" || text == "yes";
  if (!yes && text != "0" && text != "f" && text != "false" && text != "n" && text != "no") return false;
  return *value = yes, true;
}

template <class Number>
bool Parse(const std::string& text, Number* value) {
  std::istringstream in(text);
  in.imbue(std::locale::classic());
  if (text.compare(0, 2, "0x") == 0) in >> std::hex;
  Number number = 0;
  if (!(in >> number) || !in.eof() || (std::is_unsigned<Number>::value && text[0] == '-')) return false;
  return *value = number, true;
}

template <class T>
bool Register(const char* name, const char* type, const char* help, const char* file, T* value) {
  std::ostringstream text;
  text.imbue(std::locale::classic());
  const char* quote = std::is_class<T>::value ? "\"" : "";
  text << '(' << help << ") type: " << type << " default: " << std::boolalpha << quote << *value << quote;
  const Flag flag = {file, text.str(), std::is_same<T, bool>::value,
                     [value](const std::string& word) { return Parse(word, value); }};
  return TheTable().flags.insert(std::make_pair(name, flag)).second;
}

inline Flag* Find(std::string name) {
#ifdef TL_CAFFE_OWN_GLOG
  if (TheTable().flags.count("minloglevel") == 0) {
    Register("minloglevel", "int32", "drop lines below this severity, from 0 to 3", "logging", &FLAGS_minloglevel);
    Register("v", "int32", "show VLOG lines up to this level", "logging", &FLAGS_v);
    Register("stderrthreshold", "int32", "has no effect", "logging", &FLAGS_stderrthreshold);
    Register("logtostderr", "bool", "has no effect", "logging", &FLAGS_logtostderr);
    Register("alsologtostderr", "bool", "has no effect", "logging", &FLAGS_alsologtostderr);
    Register("log_dir", "string", "has no effect", "logging", &FLAGS_log_dir);
  }
#endif
  for (char& c : name) c = c == '-' ? '_' : c;
  const auto found = TheTable().flags.find(name);
  return found != TheTable().flags.end() ? &found->second : nullptr;
}

TL_NORETURN inline void Refuse(const std::string& cause) {
  std::cerr << "ERROR: " << cause << std::endl;
  std::exit(1);
}

namespace api {

typedef int32_t int32;
typedef uint32_t uint32;
typedef int64_t int64;
typedef uint64_t uint64;

inline void SetUsageMessage(const std::string& usage) { TheTable().usage = usage; }
inline const char* ProgramUsage() { return TheTable().usage.c_str(); }
inline void SetVersionString(const std::string& version) { TheTable().version = version; }
inline void ShutDownCommandLineFlags() {}

// Shows the flags of the files whose paths contain `part`.
inline void ShowUsageWithFlagsRestrict(const char* program, const char* part) {
  const std::string path = program;
  std::cout << path.substr(path.find_last_of("/\\") + 1) << ": " << TheTable().usage << "\n\n";
  for (const auto& entry : TheTable().flags) {
    if (part && entry.second.file.find(part) == std::string::npos) continue;
    std::cout << "    -" << entry.first << ' ' << entry.second.help << '\n';
  }
  std::cout.flush();
}
inline void ShowUsageWithFlags(const char* program) { ShowUsageWithFlagsRestrict(program, ""); }

// Gives an empty string if it fails.
inline std::string SetCommandLineOption(const char* name, const char* value) {
  const Flag* flag = Find(name);
  return flag && flag->set(value) ? std::string(name) + " set to " + value + "\n" : std::string();
}

// Removes the flags, or else moves them to the front. Gives the index of the first argument that is no flag.
inline uint32_t ParseCommandLineFlags(int* argc, char*** argv, bool remove_flags) {
  char** const words = *argv;
  std::vector<char*> taken;
  std::vector<char*> others;
  bool ended = false;
  for (int i = 1; i < *argc; ++i) {
    const std::string word = words[i];
    const bool is_flag = !ended && word.size() > 1 && word[0] == '-';
    (is_flag ? taken : others).push_back(words[i]);
    ended = ended || word == "--";
    if (!is_flag || ended) continue;

    const size_t start = word[1] == '-' ? 2 : 1;
    const size_t equals = word.find('=');
    const std::string name = word.substr(start, equals - start);
    std::string value = equals == std::string::npos ? "true" : word.substr(equals + 1);
    const Flag* flag = Find(name);
    if (!flag && name.compare(0, 4, "help") == 0) {
      ShowUsageWithFlags(words[0]);
      std::exit(1);
    } else if (!flag && name == "version") {
      std::cout << words[0] << " version " << TheTable().version << std::endl;
      std::exit(0);
    } else if (!flag) {
      flag = name.compare(0, 2, "no") == 0 ? Find(name.substr(2)) : nullptr;
      if (!flag || !flag->is_bool) Refuse("there is no flag '" + name + "'");
      value = "false";
    } else if (!flag->is_bool && equals == std::string::npos) {
      if (++i == *argc) Refuse("the flag '" + name + "' needs a value");
      taken.push_back(words[i]);
      value = words[i];
    }
    if (!flag->set(value)) Refuse("the flag '" + name + "' cannot be '" + value + "'");
  }
  if (remove_flags) taken.clear();
  int count = *argc > 0 ? 1 : 0;
  for (char* word : taken) words[count++] = word;
  for (char* word : others) words[count++] = word;
  if (count < *argc) words[count] = nullptr;
  *argc = count;
  return static_cast<uint32_t>(1 + taken.size());
}

}  // namespace api
}  // namespace flags
}  // namespace compat
}  // namespace tensorling

namespace google {
using namespace ::tensorling::compat::flags::api;
}

namespace gflags {
using namespace ::google;
}

#define TL_CAFFE_DECLARE_FLAG(type, name) \
  namespace tl_flags {                    \
  extern type FLAGS_##name;               \
  }                                       \
  using tl_flags::FLAGS_##name
#define TL_CAFFE_DEFINE_FLAG(type, word, name, value, help)                                            \
  namespace tl_flags {                                                                                 \
  type FLAGS_##name = (value);                                                                         \
  bool has_##name = ::tensorling::compat::flags::Register(#name, word, help, __FILE__, &FLAGS_##name); \
  }                                                                                                    \
  using tl_flags::FLAGS_##name

#define DEFINE_bool(name, value, help) TL_CAFFE_DEFINE_FLAG(bool, "bool", name, value, help)
#define DEFINE_int32(name, value, help) TL_CAFFE_DEFINE_FLAG(int32_t, "int32", name, value, help)
#define DEFINE_uint32(name, value, help) TL_CAFFE_DEFINE_FLAG(uint32_t, "uint32", name, value, help)
#define DEFINE_int64(name, value, help) TL_CAFFE_DEFINE_FLAG(int64_t, "int64", name, value, help)
#define DEFINE_uint64(name, value, help) TL_CAFFE_DEFINE_FLAG(uint64_t, "uint64", name, value, help)
#define DEFINE_double(name, value, help) TL_CAFFE_DEFINE_FLAG(double, "double", name, value, help)
#define DEFINE_string(name, value, help) TL_CAFFE_DEFINE_FLAG(std::string, "string", name, value, help)

#ifndef DECLARE_bool
#define DECLARE_bool(name) TL_CAFFE_DECLARE_FLAG(bool, name)
#define DECLARE_int32(name) TL_CAFFE_DECLARE_FLAG(int32_t, name)
#define DECLARE_uint32(name) TL_CAFFE_DECLARE_FLAG(uint32_t, name)
#define DECLARE_int64(name) TL_CAFFE_DECLARE_FLAG(int64_t, name)
#define DECLARE_uint64(name) TL_CAFFE_DECLARE_FLAG(uint64_t, name)
#define DECLARE_double(name) TL_CAFFE_DECLARE_FLAG(double, name)
#define DECLARE_string(name) TL_CAFFE_DECLARE_FLAG(std::string, name)
#endif

#endif  // GFLAGS_GFLAGS_H_
#endif  // CAFFE_DETAIL_GFLAGS_HPP_
