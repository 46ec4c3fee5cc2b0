#include "call.hpp"

namespace tenon::importer {

const OperatorTable& operator_table() {
  static const OperatorTable table = [] {
    OperatorTable all;
    for (const auto family :
         {activation_operators,  arithmetic_operators,    attention_operators,
          contraction_operators, control_flow_operators,  detection_operators,
          indexing_operators,    loss_operators,          microsoft_operators,
          movement_operators,    normalization_operators, quantization_operators,
          random_operators,      recurrent_operators,     reduction_operators,
          sampling_operators,    scan_operators,          sequence_operators,
          signal_operators,      source_operators,        text_operators}) {
      all.merge(family());
    }
    return all;
  }();
  return table;
}

}  // namespace tenon::importer
