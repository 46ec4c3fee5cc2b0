#pragma once

#include <string>

#include "export/driver.hpp"

namespace tenon::jit {

/// The C header of an exported model.
std::string write_header(const std::string& name, const std::string& cpu,
                         const runtime::Block& main, const Bindings& sizes, const Driver& driver);

}  // namespace tenon::jit
