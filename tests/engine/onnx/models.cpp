#include "models.hpp"

#include <cstdlib>
#include <fstream>

namespace tenon::test {

void offer_as_seed(const std::string& text) {
  if (const char* folder = std::getenv("TENON_CASE_FOLDER"))
    std::ofstream(std::filesystem::path(folder) / std::to_string(std::hash<std::string>()(text)))
        << text;
}

Tensor compute(const std::string& nodes, const Tensor& x, int opset) {
  const std::map<ElementType, std::string> names{
      {boolean, "bool"}, {i32, "int32"}, {i64, "int64"}, {f32, "float"}, {f64, "double"}};
  std::string sizes;
  for (const std::int64_t extent : x.extents()) {
    sizes.append(sizes.empty() ? "[" : ",").append(extent == 1 ? "1" : "?");
  }
  if (!sizes.empty()) sizes += ']';
  return run("(" + names.at(x.type()) + sizes + " x) => (y) {" + nodes + "}", {{"x", x}}, opset)
      .at("y");
}

}  // namespace tenon::test
