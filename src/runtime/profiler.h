#pragma once

#include <deque>
#include <map>
#include <string>

#include "graph/backend.h"

namespace tl {

class Profiler {
 public:
  struct Record {
    std::string name;
    std::string node;
    std::string device;
    std::string output;
    int64_t operations = 0;
    int64_t calls = 0;
    double seconds = 0;  // Without the steps of the graphs that it calls.
  };

  // Lists a step that has not run yet.
  void Note(const Step& step);

  // `run` gets the place for the times of the step's kernels.
  void Time(const Step& step, const Tensor* result, FunctionRef<void(float*)> run);

  // In the order of their first calls.
  const std::deque<Record>& records() const { return records_; }

 private:
  Record& RecordOf(const Step::Kernel& work, const std::string& device);

  std::deque<Record> records_;
  std::map<std::pair<const Node*, std::string>, Record*> index_;
  double accounted_ = 0;
};

}  // namespace tl
