// Options of the form --name=value.
#ifndef TENSORFLOW_CORE_UTIL_COMMAND_LINE_FLAGS_H_
#define TENSORFLOW_CORE_UTIL_COMMAND_LINE_FLAGS_H_

#include <functional>
#include <vector>

#include "tensorflow/core/platform/logging.h"
#include "tensorflow/core/platform/str_util.h"

namespace tensorflow {

class Flag {
 public:
  // The value is an integer, a float, a bool or a string.
  template <class T>
  Flag(const char* name, T* value, const string& help, bool* was_given = nullptr) {
    Describe<T>(name, *value, help, [value, was_given](T given) {
      *value = given;
      if (was_given) *was_given = true;
      return true;
    });
  }
  // `hook` takes the value, and tells whether it is a good one.
  template <class Hook, class T,
            class = typename std::enable_if<!std::is_pointer<Hook>::value ||
                                            std::is_function<typename std::remove_pointer<Hook>::type>::value>::type>
  Flag(const char* name, Hook hook, T shown, const string& help) {
    Describe<typename std::conditional<std::is_pointer<T>::value, string, T>::type>(name, shown, help, hook);
  }

 private:
  friend class Flags;

  template <class T>
  void Describe(const char* name, const T& shown, const string& help, std::function<bool(T)> hook) {
    name_ = strings::StrCat("--", name);
    is_switch_ = std::is_same<T, bool>::value;
    const char* const kind = is_switch_                         ? "bool"
                             : std::is_floating_point<T>::value ? "float"
                             : !std::is_integral<T>::value      ? "string"
                             : sizeof(T) == 8                   ? "int64"
                                                                : "int32";
    string setting = name_ + "=" + Show(shown);
    if (setting.size() < 33) setting.resize(33, ' ');
    usage_ = strings::StrCat("\t", setting, "\t", kind, "\t", help, "\n");
    take_ = [hook](StringPiece text) {
      T value = T();
      return Read(text, &value) && hook(value);
    };
  }

  template <class Number>
  static string Show(Number value) {
    return strings::StrCat(value);
  }
  static string Show(bool value) { return value ? "true" : "false"; }
  static string Show(const string& value) { return '"' + value + '"'; }

  template <class Number>
  static bool Read(StringPiece text, Number* value) {
    return ::tensorling::compat::ParseNumber(text, value);
  }
  static bool Read(StringPiece text, bool* value) {
    const string word = str_util::Lowercase(text);
    *value = word == "true" || word == "1";
    return *value || word == "false" || word == "0";
  }
  static bool Read(StringPiece text, string* value) { return *value = text.ToString(), true; }

  string name_;
  string usage_;
  bool is_switch_;
  std::function<bool(StringPiece)> take_;
};

class Flags {
 public:
  // Takes the flags that it knows out of `argv`, up to a "--". False if a value is wrong, or for --help.
  static bool Parse(int* argc, char** argv, const std::vector<Flag>& flags) {
    bool good = true;
    bool ended = false;
    int kept = 1;
    for (int i = 1; i < *argc; ++i) {
      ended = ended || StringPiece(argv[i]) == "--";
      if (ended || !Take(argv[i], flags, &good)) argv[kept++] = argv[i];
    }
    if (kept < *argc) argv[kept] = nullptr;
    *argc = kept;
    return good && (kept < 2 || StringPiece(argv[1]) != "--help");
  }

  static string Usage(const string& command, const std::vector<Flag>& flags) {
    string text = "usage: " + command + (flags.empty() ? "\n" : "\nFlags:\n");
    for (const Flag& flag : flags) text += flag.usage_;
    return text;
  }

 private:
  static bool Take(StringPiece argument, const std::vector<Flag>& flags, bool* good) {
    for (const Flag& flag : flags) {
      StringPiece value = argument;
      if (!value.Consume(flag.name_)) continue;
      if (value.empty() && flag.is_switch_) value = "=true";
      if (!value.Consume("=")) continue;
      if (!flag.take_(value)) {
        TL_LOG_ERROR << "'" << value << "' is no value for " << flag.name_;
        *good = false;
      }
      return true;
    }
    return false;
  }
};

}  // namespace tensorflow

#endif
