// The classes of tensorling._native. _native.pyi describes their methods.
#pragma once

#include "objects.h"

namespace tl::python {

Ref ModelType();
Ref SessionType();
Ref InterpreterType();

}  // namespace tl::python
