// Writes down the energy of a cluster of atoms, and lets Tenon derive the forces on them. Following
// the forces relaxes four atoms into a regular tetrahedron, whose six bonds have an energy of -6.
#include <array>
#include <cstdio>

#include <tenon/tenon.hpp>

namespace {

/// The Lennard-Jones energy of atoms at `positions`, of shape [atoms, 3].
tenon::Value energy_of(tenon::Value positions) {
  const tenon::Value offsets = unsqueeze(positions, {1}) - positions;
  const tenon::Value squared_distances = sum(offsets * offsets, {2});
  const tenon::Value attraction = pow(1 / squared_distances, 3);
  // Count each pair once, and no atom with itself.
  const tenon::Value counts = positions_along(attraction, 0) < positions_along(attraction, 1);
  return sum(where(counts, 4 * attraction * (attraction - 1), 0), {0, 1});
}

}  // namespace

int main() try {
  tenon::Graph graph;
  const tenon::Value atoms = graph.input("positions", tenon::f64, {"atoms", 3});
  const tenon::Value total = energy_of(atoms);
  graph.output("energy", total);
  graph.output("forces", -tenon::gradient(total, {atoms})[0]);
  const tenon::Program program = tenon::compile(graph);

  std::array<double, 12> positions{0, 0, 0, 1.2, 0, 0, 0, 1.2, 0, 0, 0, 1.3};
  std::array<double, 12> forces{};
  double energy = 0;
  tenon::Context context(program);
  context.bind("positions", tenon::view(positions, {4, 3}));
  context.bind("forces", tenon::view(forces, {4, 3}));
  context.bind("energy", tenon::view(&energy, {}));

  context.run();
  std::printf("energy %.4f, force on the first atom %.4f %.4f %.4f\n", energy, forces[0], forces[1],
              forces[2]);
  for (int step = 0; step < 1000; ++step) {
    for (std::size_t k = 0; k < positions.size(); ++k) positions[k] += 0.005 * forces[k];
    context.run();
  }
  std::printf("relaxed energy %.4f\n", energy);
} catch (const tenon::Error& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
