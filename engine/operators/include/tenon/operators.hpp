// The operator library: formulas over the primitives, shared by C++ users and the ONNX importer.
//
// Each function appends nodes to its operands' graph, works on symbolic dimensions, counts negative
// axes from the end, and throws GraphError for unfit operands.
#pragma once

#include <tenon/operators/activations.hpp>
#include <tenon/operators/attention.hpp>
#include <tenon/operators/contractions.hpp>
#include <tenon/operators/control_flow.hpp>
#include <tenon/operators/custom.hpp>
#include <tenon/operators/detection.hpp>
#include <tenon/operators/elementwise.hpp>
#include <tenon/operators/indexing.hpp>
#include <tenon/operators/movement.hpp>
#include <tenon/operators/normalization.hpp>
#include <tenon/operators/quantization.hpp>
#include <tenon/operators/random.hpp>
#include <tenon/operators/recurrent.hpp>
#include <tenon/operators/reductions.hpp>
#include <tenon/operators/sampling.hpp>
#include <tenon/operators/shapes.hpp>
#include <tenon/operators/signal.hpp>
