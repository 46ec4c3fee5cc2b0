// Each command's result, for people and for programs.
#pragma once

#include <string>

#include <tenon/tools/bench.hpp>
#include <tenon/tools/check.hpp>
#include <tenon/tools/export.hpp>
#include <tenon/tools/inspect.hpp>
#include <tenon/tools/optimize.hpp>
#include <tenon/tools/run.hpp>

namespace tenon::tools {

// Lines that are safe to print on a terminal.
std::string as_text(const Run& run);
std::string as_text(const Inspection& inspection);
std::string as_text(const Benchmark& benchmark);
std::string as_text(const Check& check);
std::string as_text(const Optimisation& optimisation);
std::string as_text(const Export& exported);
/// What differs, and why.
std::string findings(const Comparison& comparison);

// One JSON object in ASCII. Invalid UTF-8 in a name becomes U+FFFD, and a number that is unknown or
// not finite becomes null. A key for a quantity ends in its unit.
std::string as_json(const Run& run);
std::string as_json(const Inspection& inspection);
std::string as_json(const Benchmark& benchmark);
std::string as_json(const Check& check);
std::string as_json(const Optimisation& optimisation);
std::string as_json(const Export& exported);

std::string as_graphviz(const Graph& graph);

struct Page {
  std::string title;
  Inspection inspection;
  const Measurement* measurement = nullptr;  ///< It must have a profile.
  const Comparison* comparison = nullptr;
};

std::string as_html(const Page& page);

/// Inspects the model at these sizes, and writes that, with whatever else is given, as HTML.
void write_page(const std::filesystem::path& file, ModelOptions options, const Bindings& sizes,
                const Measurement* measurement = nullptr, const Comparison* comparison = nullptr);

}  // namespace tenon::tools
