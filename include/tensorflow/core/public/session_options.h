// How a session is made.
#ifndef TENSORFLOW_CORE_PUBLIC_SESSION_OPTIONS_H_
#define TENSORFLOW_CORE_PUBLIC_SESSION_OPTIONS_H_

#include "tensorflow/core/platform/env.h"
#include "tensorflow/core/protobuf/config.pb.h"

namespace tensorflow {

struct SessionOptions {
  SessionOptions() : env(Env::Default()) {}
  Env* env;
  string target;  // It must be empty: a session runs in this process.
  ConfigProto config;
};

}  // namespace tensorflow

#endif
