#pragma once

#include <type_traits>
#include <utility>

namespace tl {

// A callable that is borrowed for the length of a call. Unlike std::function it never allocates.
template <class Signature>
class FunctionRef;

template <class Result, class... Args>
class FunctionRef<Result(Args...)> {
 public:
  template <class F>
  requires(std::is_invocable_r_v<Result, const F&, Args...> && !std::is_same_v<F, FunctionRef>)
      FunctionRef(const F& callable)
      : callable_(&callable), call_([](const void* self, Args... args) -> Result {
          return (*static_cast<const F*>(self))(std::forward<Args>(args)...);
        }) {}

  Result operator()(Args... args) const { return call_(callable_, std::forward<Args>(args)...); }

 private:
  const void* callable_;
  Result (*call_)(const void*, Args...);
};

}  // namespace tl
