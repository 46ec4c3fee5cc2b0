// The pictures of the HTML report, as SVG. All have the program's steps along their width.
#pragma once

#include <tenon/tools/reports.hpp>

namespace tenon::tools {

/// Safe between HTML tags and in a quoted attribute.
std::string html_text(std::string_view text);

std::string arena_chart(const MemoryDescription& memory, std::span<const StepDescription> steps);
std::string profile_chart(std::span<const StepProfile> profile);
std::string error_chart(const Comparison& comparison);

}  // namespace tenon::tools
