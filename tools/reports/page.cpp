// Gathers what an HTML report shows.
#include <tenon/internal/files.hpp>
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
  write_file(file, as_html(page));
}

}  // namespace tenon::tools
