// What the functions of the C API share: handles, the guard against exceptions, and tl_tensor in both directions.
#pragma once

#include <memory>
#include <string>

#include "api/arguments.h"
#include "runtime/model.h"
#include "tensorling/tensorling.h"

struct tl_model {
  std::shared_ptr<const tl::Model> model;
};

namespace tl::api {

// Runs `body`, and turns whatever it throws into an error, with `origin` in front if that is not empty.
tl_error* Guard(std::string_view origin, FunctionRef<void()> body) noexcept;

// The type, shape and data of `tensor`, and the rest as the model declares it.
tl_tensor Describe(const Tensor& tensor, const Value& declared, const Signature::Port& port);

tl_tensor Declared(const Value& value, const Signature::Port& port);  // Without data.

// A program built against an older header passes a shorter struct. What it lacks is 0.
template <class Options>
Options ReadOptions(const Options* given, std::string_view name, std::string_view initializer) {
  Options options{};
  if (given == nullptr) return options;
  Require(given->struct_size >= sizeof(size_t) && given->struct_size <= sizeof options,
          "{}::struct_size is {}, expected {}: begin with {}", name, given->struct_size, sizeof options, initializer);
  CopyBytes(&options, given, static_cast<int64_t>(given->struct_size));
  return options;
}

// Borrows the caller's memory.
Tensor Borrow(const tl_tensor& tensor, const Shape& shape);
Shape ShapeOf(const int64_t* dims, int64_t rank);

}  // namespace tl::api
