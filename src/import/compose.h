// Short phrases of several ops, which converters share. What they compute from shapes is folded by each plan.
#pragma once

#include <limits>
#include <vector>

#include "base/function_ref.h"
#include "import/builder.h"
#include "ops/reduce.h"

namespace tl {

ValueId ScalarLike(Builder& graph, ValueId x, double number);  // With the element type of x.
ValueId Zero(Builder& graph, DType dtype);                     // A scalar; for strings, the empty one.
ValueId Chosen(Builder& graph, ValueId condition, ValueId yes, ValueId no);
ValueId Clamped(Builder& graph, ValueId x, const Clamp& clamp);
ValueId Reduced(Builder& graph, Reduce::Kind kind, ValueId x, ValueId axes, bool keep_dims = false);

// ---- Shapes, and other lists of int64 ----

inline constexpr int64_t kToEnd = std::numeric_limits<int64_t>::max();

ValueId RankAsScalar(Builder& graph, ValueId x);
ValueId Counting(Builder& graph, ValueId count);                            // 0, 1, ..., count - 1
ValueId Joined(Builder& graph, std::vector<ValueId> lists);                 // Scalars count as lists of one.
ValueId Sliced(Builder& graph, ValueId x, int64_t begin, int64_t end);      // NumPy's x[begin:end]
ValueId AtLastAxis(Builder& graph, ValueId x, int64_t index);               // NumPy's x[..., index]
ValueId ProductOfList(Builder& graph, ValueId list);                        // A scalar.
ValueId ReshapedTo(Builder& graph, ValueId x, std::vector<ValueId> lists);  // To those, joined.
ValueId Expanded(Builder& graph, ValueId x, int64_t axis);
ValueId Filled(Builder& graph, ValueId shape, ValueId scalar);

// ---- Complex numbers ----

ValueId PartOfComplex(Builder& graph, ComplexPart::Kind kind, ValueId z);
ValueId ComplexOf(Builder& graph, ValueId real, ValueId imaginary);  // Of two parts with one shape.
ValueId Conjugate(Builder& graph, ValueId x);                        // Adds nothing for real numbers.

// Applies a linear function of real numbers to x, or to both its parts.
ValueId ByParts(Builder& graph, ValueId x, FunctionRef<ValueId(ValueId)> function);

}  // namespace tl
