// A device library that runs on the CPU, in plain loops and double precision. It is the definition of the ops in
// device/seam.h, and it refuses any access outside a block that it allocated. The host cannot use its addresses.
#pragma once

#include <cstdint>
#include <limits>

#include "device/seam.h"

namespace tl::device {

struct MockState {
  const char* open_error = nullptr;
  const char* run_error = nullptr;
  uint64_t capacity = std::numeric_limits<uint64_t>::max();

  uint64_t bytes_in_use = 0;
  int64_t uploads = 0;  // Allocations with contents.
  int64_t ops_run = 0;
  int64_t runs = 0;
  int64_t host_transfers = 0;
};

MockState& mock_state();
const TldApi& MockApi();

// Whether the CUDA back end starts. With TENSORLING_TEST_GPU set, it is an Error if it does not.
bool HasGpu();

}  // namespace tl::device
