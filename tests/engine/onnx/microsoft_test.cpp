// ONNX Runtime's fused operators, against the standard ones that they stand for.
#include <support/random.hpp>

#include "models.hpp"

namespace tenon::test {
namespace {

/// Checks that `nodes` give equal values of `fused` and `plain`, on random inputs.
void check_same(const std::string& inputs, const std::string& nodes, const Tensors& given = {}) {
  const Graph graph = load("(" + inputs + ") => (fused, plain) {" + nodes + "}", 23);
  Tensors tensors = Random(1).inputs(graph);
  for (const auto& [name, tensor] : given) tensors[name] = tensor;
  const Tensors outputs = interpret(graph, tensors);
  CHECK_CLOSE(outputs.at("fused"), outputs.at("plain"), {1e-4, 1e-5});
}

TEST_CASE("the fused activations add their bias first") {
  const std::string inputs = "float[3, 8] x, float[8] b";
  check_same(inputs, "fused = com.microsoft.BiasGelu(x, b) s = Add(x, b) plain = Gelu(s)");
  check_same(inputs, R"(fused = com.microsoft.FastGelu(x, b)
                        s = Add(x, b) plain = Gelu<approximate = "tanh">(s))");
}

TEST_CASE("FusedMatMul transposes and scales") {
  check_same("float[2, 4, 3] a, float[2, 5, 4] b", R"(
      fused = com.microsoft.FusedMatMul<transA = 1, transB = 1, alpha = 2.0>(a, b)
      p = Einsum<equation = "bki,bjk->bij">(a, b) plain = Add(p, p))");
}

TEST_CASE("the fused norms normalise a sum") {
  check_same("float[2, 3, 8] x, float[2, 3, 8] skip, float[8] g, float[8] b, float[8] c", R"(
      fused = com.microsoft.SkipLayerNormalization<epsilon = 0.1>(x, skip, g, b, c)
      s = Sum(x, skip, c) plain = LayerNormalization<epsilon = 0.1>(s, g, b))");
  check_same(
      "int32[1, 3] ids, int32[1, 3] kinds, float[9, 8] words, float[3, 8] places,"
      "float[2, 8] segments, float[8] g, float[8] b",
      R"(
      fused = com.microsoft.EmbedLayerNormalization(ids, kinds, words, places, segments, g, b)
      w = Gather(words, ids) k = Gather(segments, kinds) s = Sum(w, places, k)
      plain = LayerNormalization<epsilon = 1e-12>(s, g, b))",
      {{"ids", Tensor::of({1, 3}, {8, 0, 4})}, {"kinds", Tensor::of({1, 3}, {0, 1, 1})}});
}

TEST_CASE("fused attention projects, and hides the padding in either form of mask") {
  const std::string inputs = "float[2, 3, 4] x, float[4, 12] w, float[12] b, int64[2] used, ";
  const std::string nodes = R"(
      fused = com.microsoft.Attention<num_heads = 2>(x, w, b, mask)
      p = MatMul(x, w) all = Add(p, b) q, k, v = Split<axis = 2, num_outputs = 3>(all)
      plain = Attention<q_num_heads = 2, kv_num_heads = 2>(q, k, v, "", "", "", used))";
  check_same(inputs + "int32[2] mask", nodes,
             {{"used", longs({3, 2})}, {"mask", vector_of({3, 2})}});
  check_same(inputs + "int32[2, 3] mask", nodes,
             {{"used", longs({3, 2})}, {"mask", Tensor::of({2, 3}, {1, 1, 1, 1, 1, 0})}});
}

}  // namespace
}  // namespace tenon::test
