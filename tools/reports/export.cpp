#include <tenon/tools/export.hpp>

#include <tenon/export.hpp>
#include <tenon/internal/files.hpp>

namespace tenon::tools {

Export export_files(const ModelOptions& options, const std::filesystem::path& stem,
                    const std::string& cpu, Notes& notes) {
  const Model model = load_model(options, notes);
  const std::string name = stem.filename();
  const Bindings sizes = model.inputs.sizes(options.sizes);
  const ExportedModel exported = export_model(model.graph, {name, sizes, cpu, options.compile});
  Export result{
      stem.string() + ".o",        stem.string() + ".h", name + "_run", exported.cpu, sizes,
      std::ssize(exported.object), exported.arena_bytes};
  make_folder(stem.parent_path());
  write_file(result.object_file, exported.object);
  write_file(result.header_file, exported.header);
  return result;
}

}  // namespace tenon::tools
