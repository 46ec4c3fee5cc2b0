#include <nlohmann/json.hpp>

#include <tenon/tools/reports.hpp>

namespace tenon::tools {
namespace {

using Json = nlohmann::ordered_json;

std::string serialise(const Json& json) {
  return json.dump(2, ' ', true, Json::error_handler_t::replace) + '\n';
}

double milliseconds(Seconds time) {
  return time.count() * 1e3;
}
double microseconds(Seconds time) {
  return time.count() * 1e6;
}

Json array_of(const auto& items, const auto& convert) {
  Json array = Json::array();
  for (const auto& item : items) array.push_back(convert(item));
  return array;
}

Json joined(Json first, const Json& second) {
  first.update(second);
  return first;
}

Json dimension(const Dim& dim) {
  return dim.is_static() ? Json(dim.value()) : Json(format_as(dim));
}

Json declaration(const std::string& name, const TensorType& type) {
  return {{"name", name},
          {"type", format_as(type.element)},
          {"shape", array_of(type.shape, dimension)}};
}

Json input_json(const primitive::Input& input) {
  return joined(declaration(input.name, input.type),
                {{"has_default", input.default_value.has_value()}});
}

Json output_json(const OutputDeclaration& output) {
  return declaration(output.name, output.type);
}

Json summary_json(const OutputSummary& output) {
  return joined(declaration(output.name, type_of(output.tensor)),
                {{"minimum", output.minimum},
                 {"maximum", output.maximum},
                 {"mean", output.mean},
                 {"nan_count", output.nan_count},
                 {"infinity_count", output.infinity_count},
                 {"file", output.file.empty() ? Json() : Json(output.file.string())}});
}

Json pass_json(const PassReport& pass) {
  return {{"name", pass.name},
          {"nodes_before", pass.nodes_before},
          {"nodes_after", pass.nodes_after},
          {"operations_before", pass.operations_before},
          {"operations_after", pass.operations_after},
          {"constant_bytes_before", pass.constant_bytes_before},
          {"constant_bytes_after", pass.constant_bytes_after},
          {"time_ms", milliseconds(pass.time)},
          {"rules", pass.rules}};
}

Json phase_json(const CompileReport::Phase& phase) {
  return {{"name", phase.name}, {"time_ms", milliseconds(phase.time)}};
}

Json or_null(const auto& optional) {
  return optional ? Json(*optional) : Json();
}

Json step_json(const StepDescription& step, const Bindings& sizes) {
  return {{"backend", step.backend},
          {"summary", step.summary},
          {"result", format_as(step.result)},
          {"tasks", or_null(step.tasks.try_evaluate(sizes))},
          {"operations", or_null(step.operations.try_evaluate(sizes))},
          {"bytes", or_null(step.bytes.try_evaluate(sizes))},
          {"nodes", step.origins}};
}

Json listing_json(const Listing& listing) {
  return {{"title", listing.title}, {"text", listing.text}};
}

Json measurement_json(const Measurement& measurement) {
  const Timing& timing = measurement.steady;
  const auto quantile = [&](double share) { return microseconds(timing.samples.quantile(share)); };
  const auto profile_json = [&](const StepProfile& profile) {
    return joined(step_json(profile.step, measurement.sizes),
                  {{"median_us", microseconds(profile.time)},
                   {"share", profile.share},
                   {"gflop_per_s", or_null(profile.gigaflops)},
                   {"gb_per_s", or_null(profile.gigabytes)}});
  };
  return {{"dims", measurement.sizes},
          {"first_run_ms", milliseconds(measurement.first_run)},
          {"median_us", quantile(0.5)},
          {"mean_us", microseconds(timing.mean)},
          {"min_us", quantile(0)},
          {"p90_us", quantile(0.9)},
          {"p99_us", quantile(0.99)},
          {"p999_us", quantile(0.999)},
          {"max_us", quantile(1)},
          {"cpu_us_per_run", microseconds(timing.cpu_per_call)},
          {"allocations_per_run", timing.allocations_per_call},
          {"runs", timing.calls()},
          {"runs_per_sample", timing.calls_per_sample},
          {"profile", array_of(measurement.profile, profile_json)}};
}

Json deviation_json(const Deviation& deviation) {
  if (deviation.error == 0) return {};
  return {{"position", deviation.position},
          {"jit", deviation.actual},
          {"expected", deviation.expected}};
}

Json difference_json(const Difference& difference) {
  return {{"agrees", difference.agrees()},
          {"max_absolute_error", difference.largest_absolute.error},
          {"max_absolute_error_at", deviation_json(difference.largest_absolute)},
          {"max_relative_error", difference.largest_relative.error},
          {"max_relative_error_at", deviation_json(difference.largest_relative)},
          {"max_ulp_error", difference.largest_ulp.error},
          {"max_ulp_error_at", deviation_json(difference.largest_ulp)},
          {"scale", difference.scale},
          {"atol", difference.absolute_tolerance},
          {"rtol", difference.relative_tolerance},
          {"mismatches", difference.mismatches},
          {"nan_mismatches", difference.nan_mismatches},
          {"infinity_mismatches", difference.infinity_mismatches},
          {"first_mismatch", deviation_json(difference.first_mismatch.value_or(Deviation()))},
          {"wrong_type", difference.wrong_type ? Json(format_as(*difference.wrong_type)) : Json()}};
}

Json compared_output_json(const OutputComparison& output) {
  Json json = joined(declaration(output.name, output.type), difference_json(output));
  json["recorded"] = or_null(output.recorded.transform(difference_json));
  return json;
}

Json fault_json(const Fault& fault) {
  constexpr std::array kinds{"rewrite", "kernel", "overlap", "rounding"};
  return {{"kind", kinds.at(std::to_underlying(fault.kind))},
          {"pass", fault.pass},
          {"rule", fault.rule},
          {"step", or_null(fault.step)},
          {"nodes", fault.nodes}};
}

Json nan_json(const NanSource& source) {
  return {{"place", source.place}, {"in_interpreter", source.is_in_interpreter}};
}

Json case_json(const CheckedCase& each) {
  const Comparison& comparison = each.comparison;
  return {{"agrees", comparison.agrees()},
          {"dims", each.sizes},
          {"seed", each.seed},
          {"jit_us", microseconds(comparison.jit_time)},
          {"interpreter_us", microseconds(comparison.interpreter_time)},
          {"speed_up", comparison.interpreter_time / comparison.jit_time},
          {"outputs", array_of(comparison.outputs, compared_output_json)},
          {"fault", or_null(comparison.fault.transform(fault_json))},
          {"nan_source", or_null(comparison.nan_source.transform(nan_json))}};
}

Json reduced_json(const Reduced& reduced) {
  return {{"folder", reduced.folder.string()},
          {"operations_before", reduced.operations_before},
          {"operations_after", reduced.operations_after}};
}

}  // namespace

std::string as_json(const Run& run) {
  return serialise({{"engine", format_as(run.engine)},
                    {"load_ms", milliseconds(run.load_time)},
                    {"compile_ms", milliseconds(run.compile_time)},
                    {"cache", name_of(run.cache)},
                    {"run_ms", milliseconds(run.run_time)},
                    {"outputs", array_of(run.outputs, summary_json)}});
}

std::string as_json(const Inspection& inspection) {
  const auto sized_step = [&](const auto& step) { return step_json(step, inspection.sizes); };
  const auto dead_json = [](const DeadConstant& dead) {
    return Json{{"name", dead.name}, {"bytes", dead.bytes}};
  };
  return serialise({{"inputs", array_of(inspection.inputs, input_json)},
                    {"outputs", array_of(inspection.outputs, output_json)},
                    {"dims", inspection.sizes},
                    {"threads", inspection.threads},
                    {"load_ms", milliseconds(inspection.load_time)},
                    {"passes", array_of(inspection.compilation.passes, pass_json)},
                    {"dead_constants", array_of(inspection.dead_constants, dead_json)},
                    {"phases", array_of(inspection.compilation.phases, phase_json)},
                    {"steps", array_of(inspection.steps, sized_step)},
                    {"distinct_kernels", inspection.compilation.distinct_kernels},
                    {"cache", name_of(inspection.compilation.cache)},
                    {"arena_bytes", inspection.memory.arena_bytes},
                    {"arena_lower_bound_bytes", inspection.memory.lower_bound_bytes},
                    {"unplanned_bytes", inspection.memory.unplanned_bytes},
                    {"intermediate_bytes", inspection.intermediate_bytes},
                    {"scratch_bytes", inspection.memory.scratch_bytes},
                    {"constant_bytes", inspection.constant_bytes},
                    {"listings", array_of(inspection.listings, listing_json)},
                    {"graphviz", inspection.graphviz}});
}

std::string as_json(const Benchmark& benchmark) {
  Json json = joined({{"engine", format_as(benchmark.engine)},
                      {"threads", benchmark.threads},
                      {"spacing_us", microseconds(benchmark.options.timing.spacing)},
                      {"load_ms", milliseconds(benchmark.load_time)},
                      {"compile_ms", milliseconds(benchmark.compile_time)},
                      {"cache", name_of(benchmark.cache)},
                      {"first_result_ms", milliseconds(benchmark.first_result())},
                      {"peak_rss_bytes", benchmark.peak_rss_bytes}},
                     measurement_json(benchmark.measurements.front()));
  if (benchmark.options.sweep) json["sweep"] = array_of(benchmark.measurements, measurement_json);
  return serialise(json);
}

std::string as_json(const Check& check) {
  const CheckedCase& shown = check.shown();
  const auto compared_step = [&](const StepComparison& each) {
    return joined(step_json(each.step, shown.sizes),
                  {{"own_error", or_null(each.own.transform(&Difference::scaled_error))},
                   {"total_error", or_null(each.total.transform(&Difference::scaled_error))},
                   {"overwritten_step", or_null(each.overwritten_step)}});
  };
  return serialise(
      joined(case_json(shown), {{"compile_ms", milliseconds(shown.comparison.compile_time)},
                                {"steps", array_of(shown.comparison.steps, compared_step)},
                                {"cases", array_of(check.cases, case_json)},
                                {"reduced", or_null(check.reduced.transform(reduced_json))}}));
}

std::string as_json(const Optimisation& optimisation) {
  return serialise(
      {{"file", optimisation.file.string()}, {"passes", array_of(optimisation.passes, pass_json)}});
}

std::string as_json(const Export& exported) {
  return serialise({{"object", exported.object_file.string()},
                    {"header", exported.header_file.string()},
                    {"function", exported.function},
                    {"cpu", exported.cpu},
                    {"dims", exported.sizes},
                    {"object_bytes", exported.object_bytes},
                    {"arena_bytes", exported.arena_bytes}});
}

}  // namespace tenon::tools
