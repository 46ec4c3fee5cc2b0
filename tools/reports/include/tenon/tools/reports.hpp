// Each command's result, for people and for programs.
#pragma once

#include <string>

#include <tenon/tools/bench.hpp>
#include <tenon/tools/inspect.hpp>
#include <tenon/tools/run.hpp>

namespace tenon::tools {

// Lines that are safe to print on a terminal.
std::string as_text(const Run& run);
std::string as_text(const Inspection& inspection);
std::string as_text(const Benchmark& benchmark);
std::string as_text(const Comparison& comparison);

// One JSON object in ASCII. Invalid UTF-8 in a name becomes U+FFFD, and a number that is unknown or
// not finite becomes null. A key for a quantity ends in its unit.
std::string as_json(const Run& run);
std::string as_json(const Inspection& inspection);
std::string as_json(const Benchmark& benchmark);
std::string as_json(const Comparison& comparison);

}  // namespace tenon::tools
