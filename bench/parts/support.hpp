// What the benchmarks of the parts share. All of them use one thread.
#pragma once

#include <benchmark/benchmark.h>

#include <functional>

#include <tenon/tenon.hpp>

namespace tenon::bench {

/// Seeded standard normal values in f32.
Tensor random_floats(Extents extents);

/// A graph from the f32 input "x" to the output "y".
Graph graph_of(Shape shape, const std::function<Value(Value)>& function);

/// A perceptron on `[batch, 32]` that runs in some nanoseconds.
Graph tiny_perceptron();

/// Transformer blocks on `[length, 128]`.
Graph encoder(int blocks);

/// A graph of `graph_of`'s form, compiled, with buffers bound to its input and output.
struct BoundProgram {
  BoundProgram(const Graph& graph, Extents input_extents, CompileOptions options = {});

  Program program;
  Context context;
  Tensor input;
  Tensor output;
};

}  // namespace tenon::bench
