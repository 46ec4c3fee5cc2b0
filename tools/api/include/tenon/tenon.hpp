// All of Tenon's public interface. It needs C++20 and the CMake target tenon::tenon.
#pragma once

#include <tenon/compare.hpp>
#include <tenon/compile.hpp>
#include <tenon/context.hpp>
#include <tenon/graph.hpp>
#include <tenon/interpreter.hpp>
#include <tenon/npy.hpp>
#include <tenon/onnx.hpp>
#include <tenon/operators.hpp>
#include <tenon/passes.hpp>
