#include <tenon/passes.hpp>

namespace tenon {

std::vector<Pass> default_passes() {
  return {
      // First, so that nothing dead is evaluated.
      {"prune", remove_dead_nodes},
      {"fold-shapes", fold_shapes},
      // Sizes that have become constants can now meet the floats that they scale.
      {"fold-constants", fold_constants},
      // After folding, which makes equal constants out of different spellings.
      {"merge-common", merge_common_subexpressions},
      {"defer-division", defer_softmax_division},
      {"remove-dead-nodes", remove_dead_nodes},
      {"remove-unused-constants", remove_unused_constants},
  };
}

}  // namespace tenon
