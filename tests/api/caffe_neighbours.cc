// A program that uses glog, gflags and Boost as Caffe gives them, with or without the real ones. See
// test_caffe_programs.py.
#ifdef INCLUDE_BEFORE
#include <gflags/gflags.h>
#include <glog/logging.h>

#include <boost/make_shared.hpp>
#endif

#include <caffe/common.hpp>

#ifdef INCLUDE_AFTER
#include <gflags/gflags.h>
#include <glog/logging.h>

#include <boost/make_shared.hpp>
#endif

DEFINE_string(mean_file, "", "A path.");
DEFINE_double(threshold, 0.5, "A number.");
DEFINE_int32(count, 1, "An integer.");
DEFINE_bool(show, true, "A switch.");

int main(int argc, char** argv) {
  FLAGS_logtostderr = true;
  FLAGS_log_dir = "";
  gflags::SetUsageMessage("Says what it is given.");
  caffe::GlobalInit(&argc, &argv);
  const caffe::shared_ptr<int> count = boost::make_shared<int>(FLAGS_count);
  std::cout << FLAGS_mean_file << ' ' << FLAGS_threshold << ' ' << *count << ' ' << FLAGS_show << ' ' << argv[argc - 1];
  LOG(INFO) << "loud";
  FLAGS_minloglevel = google::GLOG_WARNING;
  LOG(INFO) << "quiet";
  LOG_IF(WARNING, argc == 2) << "one argument";
  CHECK_EQ(argc, 2) << "arguments";
  try {
    caffe::detail::ReadFile("missing");
  } catch (const caffe::Error&) {
    std::cout << " caught";
  }
#ifdef GOOGLE_STRIP_LOG
  std::cout << " real";
#endif
}
