// Sequences and optionals. containers.hpp says how they vanish.
#include <algorithm>

#include "captures.hpp"
#include "containers.hpp"

namespace tenon::importer {
namespace {

using Values = std::vector<Value>;

Value list_of(Call& call, Values elements) {
  return pack(call.graph(), Container::list, std::move(elements));
}

Value stack_of(Value elements) {
  return pack(elements.graph(), Container::stack, {elements});
}

bool is_list(Value value) {
  return container_of(value) == Container::list;
}

Value sequence_input(Call& call) {
  expect(is_sequence(call.input(0)), "its first input must be a sequence");
  return call.input(0);
}

Dim length_of(Value sequence) {
  return is_list(sequence) ? Dim(unpack(sequence).size()) : stacked(sequence).shape()[0];
}

/// `position` counted from the start of a sequence, where it must leave room for `room` elements.
Dim resolve_position(Call& call, Value position, const Dim& length, int room) {
  const Dim given = call.bounds(reshape(position, {1}))[0];
  const std::string why =
      fmt::format("node '{}': the position must lie within its sequence", call.node().name);
  call.graph().require({-length, Requirement::Relation::at_most, given, why});
  call.graph().require({given, Requirement::Relation::at_most, length - room, why});
  return given - clamp(given, -1, 0) * length;
}

/// The sequence with `removed` elements at the position, or else at its end, replaced by `added`.
Value spliced(Call& call, Value position, int removed, const Values& added) {
  const Value sequence = sequence_input(call);
  const Dim length = length_of(sequence);
  expect(length != 0 || removed == 0, "the sequence is empty");
  const Dim place = position ? resolve_position(call, position, length, removed) : length - removed;
  if (length == 0) return list_of(call, added);
  if (is_list(sequence) && place.is_static()) {
    Values elements = unpack(sequence);
    const auto first = elements.begin() + place.value();
    elements.insert_range(elements.erase(first, first + removed), added);
    return list_of(call, elements);
  }
  const Value all = stacked(sequence);
  Values parts{narrow(all, 0, 0, place), narrow(all, 0, place + removed, length - place - removed)};
  if (!added.empty()) parts.insert(parts.begin() + 1, stacked(list_of(call, added)));
  return stack_of(concat(parts, 0));
}

Value import_insert(Call& call) {
  return spliced(call, call.optional_input(2), 0, {call.input(1)});
}

Value import_erase(Call& call) {
  return spliced(call, call.optional_input(1), 1, {});
}

Value import_at(Call& call) {
  const Value sequence = sequence_input(call);
  const Value position = reshape(call.input(1), {});
  if (const std::optional<Dim> known = call.known_sizes(position)[0];
      is_list(sequence) && known && known->is_static()) {
    return unpack(sequence)[resolve_position(call, position, length_of(sequence), 1).value()];
  }
  return gather(stacked(sequence), position);
}

Value import_empty(Call& call) {
  call.ignore({"dtype"});  // The elements will bring their own.
  return list_of(call, {});
}

Value import_split_to_sequence(Call& call) {
  const Value x = call.input(0);
  const int axis = call.axis(0, x.rank());
  const Value given = call.optional_input(1);
  const bool keeps_axis = call.flag("keepdims", true) || given;
  if (given && given.rank() > 0) return list_of(call, split(x, axis, call.sizes(given)));

  const Dim& total = x.shape()[axis];
  const std::int64_t size = given ? call.fixed(given)[0] : 1;
  expect(size > 0, "the size of the parts must be positive, but is {}", size);
  constexpr std::int64_t longest_list = 4096;
  if (total.is_static() && total.value() / size <= longest_list) {
    Shape sizes(total.value() / size, size);
    if (total % size != 0) sizes.push_back(total % size);
    Values parts = split(x, axis, sizes);
    for (Value& part : parts) part = keeps_axis ? part : squeeze(part, {axis});
    return list_of(call, parts);
  }
  call.graph().require({total % size, Requirement::Relation::equal, 0,
                        fmt::format("node '{}': an axis that is long or symbolic must split into "
                                    "equal parts, with no remainder",
                                    call.node().name)});
  Shape shape = x.shape();
  shape[axis] = total / size;
  if (keeps_axis) shape.insert(shape.begin() + axis + 1, size);
  return stack_of(move_axis(reshape(x, shape), axis, 0));
}

Value import_concat_from_sequence(Call& call) {
  const Value sequence = sequence_input(call);
  const bool adds_axis = call.flag("new_axis");
  Values parts = unpack(sequence);
  expect(!parts.empty(), "the sequence is empty");
  const int rank = parts[0].rank() - (is_list(sequence) ? 0 : 1) + (adds_axis ? 1 : 0);
  const int axis = resolve_axis(call.required<std::int64_t>("axis"), rank);
  if (is_list(sequence)) {
    for (Value& part : parts) part = adds_axis ? unsqueeze(part, {axis}) : part;
    return concat(parts, axis);
  }
  const Value moved = move_axis(parts[0], 0, axis);
  if (adds_axis) return moved;
  Shape shape = moved.shape();
  shape[axis + 1] = shape[axis] * shape[axis + 1];
  shape.erase(shape.begin() + axis);
  return reshape(moved, shape);
}

/// `inputs` with each sequence replaced by the next of `elements`.
Values with_elements(Values inputs, std::span<const Value> elements) {
  auto next = elements.begin();
  for (Value& input : inputs) input = is_sequence(input) ? *next++ : input;
  return inputs;
}

Values map_lists(Call& call, const ModelGraph& body, const Values& lists) {
  std::vector<Values> columns(body.outputs.size());
  for (std::size_t position = 0; position < unpack(lists[0]).size(); ++position) {
    Values elements;
    for (const Value list : lists) elements.push_back(unpack(list)[position]);
    const Values outputs = import_inline(call, body, with_elements(call.inputs(), elements));
    for (auto&& [column, output] : std::views::zip(columns, outputs)) column.push_back(output);
  }
  Values results;
  for (const Values& column : columns) results.push_back(list_of(call, column));
  return results;
}

Values map_stacks(Call& call, const ModelGraph& body, Values sequences) {
  const Captures captures(call);
  const Values inputs = call.inputs();
  // The inputs go in as arguments too, for the sake of those that are not sequences.
  Values arguments = captures.arguments();
  const std::size_t captured = arguments.size();
  arguments.append_range(tensors_in(inputs));
  std::ranges::transform(sequences, sequences.begin(), stacked);
  Values results = for_each(sequences, {}, arguments, [&](const LoopState& state) {
    const Values given = refilled(inputs, state.graph, state.arguments.subspan(captured));
    Values outputs =
        captures.import(body, state.graph, with_elements(given, state.items), state.arguments);
    std::ranges::transform(outputs, body.outputs, outputs.begin(), stackable);
    return LoopStep{.collected = outputs};
  });
  std::ranges::transform(results, results.begin(), stack_of);
  return results;
}

Results import_map(Call& call) {
  const Dim length = length_of(sequence_input(call));
  const auto body = call.required<Nested>("body");
  const Values sequences(std::from_range, call.inputs() | std::views::filter(is_sequence));
  if (!std::ranges::all_of(sequences, is_list)) return map_stacks(call, *body, sequences);
  expect(std::ranges::all_of(sequences, [&](Value list) { return length_of(list) == length; }),
         "its sequences must be equally long");
  return map_lists(call, *body, sequences);
}

/// What an optional holds. A tensor or a sequence counts as an optional that is full.
Values optional_contents(Call& call) {
  const Value given = call.optional_input(0);
  if (!given) return {};
  return container_of(given) == Container::optional ? unpack(given) : Values{given};
}

Value import_optional(Call& call) {
  call.ignore({"type"});
  return pack(call.graph(), Container::optional, optional_contents(call));
}

Value import_get_element(Call& call) {
  const Values contents = optional_contents(call);
  expect(!contents.empty(), "the optional is empty");
  return contents[0];
}

}  // namespace

OperatorTable sequence_operators() {
  return {
      {"ConcatFromSequence", import_concat_from_sequence},
      {"Optional", import_optional},
      {"OptionalGetElement", import_get_element},
      {"OptionalHasElement",
       [](Call& call) { return call.graph().scalar(boolean, !optional_contents(call).empty()); }},
      {"SequenceAt", import_at},
      {"SequenceConstruct", [](Call& call) { return list_of(call, call.inputs()); }},
      {"SequenceEmpty", import_empty},
      {"SequenceErase", import_erase},
      {"SequenceInsert", import_insert},
      {"SequenceLength",
       [](Call& call) { return dimension(call.graph(), length_of(sequence_input(call))); }},
      {"SequenceMap", import_map},
      {"SplitToSequence", import_split_to_sequence},
  };
}

}  // namespace tenon::importer
