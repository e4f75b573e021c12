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

// Borrows the caller's memory.
Tensor Borrow(const tl_tensor& tensor, const Shape& shape);
Shape ShapeOf(const int64_t* dims, int64_t rank);

}  // namespace tl::api
