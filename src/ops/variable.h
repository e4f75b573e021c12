// Tensors that a session keeps from one run to the next.
#pragma once

#include <optional>
#include <string>

#include "graph/op.h"

namespace tl {

class Variable final : public Resource {
 public:
  bool assigned() const { return value_.data != nullptr; }
  const Tensor& value() const { return value_; }
  std::unique_ptr<Resource> Copy() const override;

  // The value with an owner. It never changes after this: the next assignment goes to other memory.
  const Tensor& Share();

  // Whether it still has what Share gave.
  bool Holds(const Tensor& shared) const { return value_.data == shared.data && value_.shape == shared.shape; }

  // Takes a value that has an owner and never changes, without copying it.
  void Adopt(const Tensor& value) { value_ = value; }

  // Numbers stay at their address unless they need more room.
  void Assign(const Tensor& value);
  void CopyTo(const Tensor& output, Environment& environment) const;

 private:
  Tensor value_;
  Buffer buffer_;
};

// The handle of a variable or table. All graphs of a module that give one name share one resource.
struct ResourceHandle {
  static constexpr std::string_view kName = "ResourceHandle";
  static constexpr OpTraits kTraits = {.stateful = true, .removable = true};

  std::string name;
  Shape shape;  // Of one element.

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// Its input is a handle. A variable that has not been assigned is an Error.
struct ReadVariable {
  static constexpr std::string_view kName = "ReadVariable";
  static constexpr OpTraits kTraits = {.stateful = true};

  std::optional<Shape> shape;  // If it is sure. A value with another count of elements is then an Error.

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// From a handle to one bool.
struct IsAssigned {
  static constexpr std::string_view kName = "IsAssigned";
  static constexpr OpTraits kTraits = {.stateful = true, .removable = true};

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// Inputs: a handle and the new value, of any type and shape.
struct AssignVariable {
  static constexpr std::string_view kName = "AssignVariable";
  static constexpr OpTraits kTraits = {.stateful = true};

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// Gives the variable of this name a value that the op holds, without copying it.
struct AdoptState {
  static constexpr std::string_view kName = "AdoptState";
  static constexpr OpTraits kTraits = {.stateful = true};

  std::string name;
  Tensor value;

  void Infer(InferContext& context) const { context.ExpectInputs(0); }
  void Run(RunContext& context) const;
};

// Reads a variable by its name. An optional input replaces `shape`; a stored value of another shape then counts as
// none.
struct LoadState {
  static constexpr std::string_view kName = "LoadState";
  static constexpr OpTraits kTraits = {.stateful = true};

  std::string name;
  Shape shape;
  uint8_t initial_byte = 0;  // Fills it until it is stored. For strings it must be 0.

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// Assigns its input to the variable of this name.
struct StoreState {
  static constexpr std::string_view kName = "StoreState";
  static constexpr OpTraits kTraits = {.stateful = true};

  std::string name;

  void Infer(InferContext& context) const;
  void Run(RunContext& context) const;
};

// For ops whose input 0 is a handle.
void ExpectHandle(const InferContext& context);

template <class T>
T& ResourceOf(const RunContext& context) {
  return context.environment().resources().Get<T>(*context.input(0).as<int32_t>());
}

template <class T>
T& ResourceNamed(std::string_view name, const RunContext& context) {
  Resources& resources = context.environment().resources();
  return resources.Get<T>(resources.Handle(name));
}

// Makes the characters of a string tensor last to the end of the run, whatever becomes of the resource that has them.
void InternStrings(const Tensor& tensor, Environment& environment);

}  // namespace tl
