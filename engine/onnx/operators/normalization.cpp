// Softmax and the norms.
#include "call.hpp"

namespace tenon::importer {
namespace {

/// Before opset 13 these operators span every axis from `axis` on.
Operator along_rows(Value (*function)(Value x, int axis)) {
  return [=](Call& call) {
    const Value x = call.input(0);
    if (call.opset() >= 13) return function(x, call.axis(-1, x.rank()));
    return reshape(function(flatten(x, call.axis(1, x.rank())), -1), x.shape());
  };
}

Value hardmax(Value x, int axis) {
  const Value winner = argmax(x, axis, true);
  return cast(equal(winner, positions_along(x, axis)), x.element_type());
}

double epsilon(Call& call) {
  return call.real("epsilon", 1e-5);
}

/// The type that the statistics are asked in. They are computed in the input's type, or in this one
/// if it is wider.
ElementType stash_type(Call& call) {
  return call.type("stash_type", f32);
}

/// Applies `norm` in the precision that `stash_type` asks for.
Value with_stash_type(Call& call,
                      const std::function<Value(Value x, Value gain, Value bias)>& norm) {
  const ElementType type = call.input(0).element_type();
  const ElementType working = stash_type(call) == f64 ? f64 : type;
  const Value x = cast(call.input(0), working);
  const Value gain = cast(call.input(1), working);
  const Value bias = call.optional_input(2);
  return cast(norm(x, gain, bias ? cast(bias, working) : bias), type);
}

Results import_layer_normalization(Call& call) {
  const Value input = call.input(0);
  const int axis = call.axis(-1, input.rank());
  const Value result = with_stash_type(call, [&](Value x, Value gain, Value bias) {
    return layer_norm(x, gain, bias, axis, epsilon(call));
  });
  if (!call.wants_output(1) && !call.wants_output(2)) return result;
  const Standardized statistics =
      standardize(cast(input, stash_type(call)), axes_from(input, axis), epsilon(call));
  return {result, statistics.mean, statistics.inverse_deviation};
}

Value import_rms_normalization(Call& call) {
  return with_stash_type(call, [&](Value x, Value gain, Value bias) {
    expect(bias == Value(), "it takes no bias");
    return rms_norm(x, gain, call.axis(-1, x.rank()), epsilon(call));
  });
}

Value import_group_normalization(Call& call) {
  const auto groups = call.required<std::int64_t>("num_groups");
  return with_stash_type(call, [&](Value x, Value gain, Value bias) {
    // Before opset 21 the gain and the bias have an element for each group.
    const auto for_channels = [&](Value vector) {
      if (call.opset() >= 21) return vector;
      return flatten(broadcast(unsqueeze(vector, {1}), {groups, size_along(x, 1) / groups}));
    };
    gain = for_channels(gain);
    return group_norm(x, groups, gain, for_channels(bias), epsilon(call));
  });
}

Value import_instance_normalization(Call& call) {
  return instance_norm(call.input(0), call.input(1), call.input(2), epsilon(call));
}

/// Normalises by the batch's own statistics, and gives the running ones updated.
Results import_training_batch_normalization(Call& call) {
  const Value x = call.input(0);
  Axes axes = axes_from(x);
  std::erase(axes, 1);
  const Value centre = mean(x, axes, true);
  const Value variance = flatten(mean(pow(x - centre, 2), axes));
  const double momentum = call.real("momentum", 0.9);
  const auto updated = [&](Value running, Value current) {
    return running * momentum + cast(current, running.element_type()) * (1 - momentum);
  };
  const auto like_x = [&](int index) { return cast(call.input(index), x.element_type()); };
  return {batch_norm(x, like_x(1), like_x(2), flatten(centre), variance, epsilon(call)),
          updated(call.input(3), flatten(centre)), updated(call.input(4), variance)};
}

Results import_batch_normalization(Call& call) {
  if (call.flag("training_mode")) return import_training_batch_normalization(call);
  call.ignore({"momentum"});  // Only training uses it.
  expect(call.flag("is_test", true) && !call.wants_output(1),
         "training mode needs opset 14 or later; export the model for inference");
  const Value x = call.input(0);
  // Statistics that are not spatial have an element for each element of a sample.
  const bool spatial = call.flag("spatial", true);
  std::vector<Value> vectors;
  for (int index = 1; index <= 4; ++index) {
    const Value vector = cast(call.input(index), x.element_type());
    vectors.push_back(spatial ? vector : flatten(vector));
  }
  return reshape(batch_norm(spatial ? x : flatten(x, 1), vectors[0], vectors[1], vectors[2],
                            vectors[3], epsilon(call)),
                 x.shape());
}

Value import_lp_normalization(Call& call) {
  const Value x = call.input(0);
  const Axes axes{call.axis(-1, x.rank())};
  const std::int64_t order = call.integer("p", 2);
  expect(order == 1 || order == 2, "p must be 1 or 2, but is {}", order);
  const Value norm = order == 1 ? sum(abs(x), axes, true) : sqrt(sum(x * x, axes, true));
  const Value unit = x / norm;
  return where(equal(norm, 0), 0, unit);
}

Value import_mean_variance_normalization(Call& call) {
  const Value x = call.input(0);
  Axes axes;
  for (const std::int64_t axis : call.find<Extents>("axes").value_or(Extents{0, 2, 3})) {
    axes.push_back(resolve_axis(axis, x.rank()));
  }
  if (axes.empty()) axes = axes_from(x);
  const Value centred = x - mean(x, axes, true);
  return centred / (sqrt(mean(centred * centred, axes, true)) + call.real("epsilon", 1e-9));
}

Value import_lrn(Call& call) {
  const Value x = call.input(0);
  const auto size = call.required<std::int64_t>("size");
  expect(size > 0, "its size must be positive");
  // Pool along the channels, as the first spatial axis of an image that has one channel.
  const Value image = unsqueeze(flatten(x * x, 2), {1});
  const Value sums =
      pool(image, Reduction::sum,
           {.window = {size, 1}, .pads_before = {(size - 1) / 2, 0}, .pads_after = {size / 2, 0}});
  const double scale = call.real("alpha", 1e-4) / static_cast<double>(size);
  return x / pow(reshape(sums, x.shape()) * scale + call.real("bias", 1), call.real("beta", 0.75));
}

}  // namespace

OperatorTable normalization_operators() {
  return {
      {"BatchNormalization", import_batch_normalization},
      {"GroupNormalization", import_group_normalization},
      {"Hardmax", along_rows(hardmax)},
      {"InstanceNormalization", import_instance_normalization},
      {"LRN", import_lrn},
      {"LayerNormalization", import_layer_normalization},
      {"LogSoftmax", along_rows(log_softmax)},
      {"LpNormalization", import_lp_normalization},
      {"MeanVarianceNormalization", import_mean_variance_normalization},
      {"RMSNormalization", import_rms_normalization},
      // ONNX Runtime's optimiser writes this name, in ONNX's own domain.
      {"SimplifiedLayerNormalization", import_rms_normalization},
      {"Softmax", along_rows(softmax)},
  };
}

}  // namespace tenon::importer
