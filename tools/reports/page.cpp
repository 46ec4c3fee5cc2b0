// Gathers what an HTML report shows.
#include <fmt/format.h>

#include <cerrno>
#include <fstream>
#include <system_error>

#include <tenon/tools/reports.hpp>

namespace tenon::tools {

void write_page(const std::filesystem::path& file, ModelOptions options, const Bindings& sizes,
                const Measurement* measurement, const Comparison* comparison) {
  if (std::error_code ignored; equivalent(file, options.path, ignored))
    throw InputError("the report would replace the model itself; name another file");
  options.sizes = sizes;
  Notes repeated;
  const Page page{options.path.filename(), inspect_model(options, {}, repeated), measurement,
                  comparison};
  std::ofstream stream(file, std::ios::binary);
  if (!(stream << as_html(page)).flush()) {
    throw InputError(fmt::format("'{}' cannot be written: {}", file.string(),
                                 std::generic_category().message(errno)));
  }
}

}  // namespace tenon::tools
