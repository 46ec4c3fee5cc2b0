// All of Tenon's public interface. It needs C++20 and the CMake target tenon::tenon.
#pragma once

#include <tenon/compare.hpp>
#include <tenon/compile.hpp>
#include <tenon/compile_onnx.hpp>
#include <tenon/context.hpp>
#include <tenon/dead_constants.hpp>
#include <tenon/export.hpp>
#include <tenon/gradient.hpp>
#include <tenon/graph.hpp>
#include <tenon/interface.hpp>
#include <tenon/interpreter.hpp>
#include <tenon/memory_limit.hpp>
#include <tenon/npy.hpp>
#include <tenon/onnx.hpp>
#include <tenon/operators.hpp>
#include <tenon/passes.hpp>
#include <tenon/pattern.hpp>
