#include "fusion/join.hpp"

#include <algorithm>

#include "loops/axes.hpp"

namespace tenon::jit {
namespace {

/// A load in the consumer of what a store in the producer wrote.
struct Passage {
  const Stage* writer;
  const Stage* reader;
  const Expression* load;
  std::optional<DenseAccess> written;

  /// Where along one of its axes the writer was when it stored the element that is loaded.
  std::optional<Dim> position(const Axis& axis) const {
    const DenseAccess::Digit* digit = written ? written->find(axis) : nullptr;
    if (!digit) return std::nullopt;
    return where_guards_hold(load->guards, load->dim,
                             [&](const Dim& offset) { return written->solve(*digit, offset); });
  }
};

std::vector<Passage> find_passages(const Kernel& producer, const Kernel& consumer,
                                   const Arrays& arrays) {
  std::vector<Passage> passages;
  for (const Stage& writer : producer.stages) {
    for (const Store& store : writer.stores) {
      const std::vector<ArrayId> holders = arrays.lineage(store.array);
      for (const Stage& reader : consumer.stages) {
        for (const Expression& load : reader.expressions) {
          if (!std::ranges::contains(holders, load.array)) continue;
          passages.emplace_back(
              &writer, &reader, &load,
              store.array == load.array ? as_dense(writer, store.offset) : std::nullopt);
        }
      }
    }
  }
  return passages;
}

/// The consumer's shared axis that moves as one with `axis` in every passage, or null.
const Axis* find_partner(const Axis& axis, const Kernel& consumer,
                         std::span<const Passage> passages) {
  const auto partner =
      std::ranges::find(consumer.shared, passages.front().position(axis), &Axis::variable);
  const auto agrees = [&](const Passage& each) { return each.position(axis) == partner->variable; };
  return partner != consumer.shared.end() && partner->extent == axis.extent &&
                 std::ranges::all_of(passages.subspan(1), agrees)
             ? &*partner
             : nullptr;
}

/// One kernel of the two, which shares those of `candidates` that have partners.
Kernel join(const Kernel& producer, const Kernel& consumer, std::span<const Axis> candidates,
            std::span<const Passage> passages) {
  Kernel kernel{producer.stages};
  Substitution replacements;
  for (const Axis& axis : candidates) {
    const Axis* partner = find_partner(axis, consumer, passages);
    if (partner && replacements.try_emplace(partner->name(), axis.variable).second) {
      kernel.shared.push_back(axis);
    }
  }
  for (Stage stage : consumer.stages) {
    stage.substitute(replacements);
    for (Axis& axis : stage.parallel) axis.variable = axis.variable.substitute(replacements);
    kernel.stages.push_back(std::move(stage));
  }
  return kernel;
}

/// The same kernel, sliding along one of its shared axes a row at a time.
Kernel slid_along(Kernel kernel, const Axis& rows) {
  for (Stage& stage : kernel.stages) {
    std::ranges::find(stage.parallel, rows.variable, &Axis::variable)->reach = Reach{};
  }
  std::erase_if(kernel.shared, [&](const Axis& axis) { return axis.variable == rows.variable; });
  kernel.slides = rows.extent;
  return kernel;
}

/// The steps of the producer that one step of the consumer needs, if that is a short window.
std::optional<Reach> steps_needed(const Passage& passage) {
  const Axis& written = *passage.writer->sliding_axis();
  const Axis& read = *passage.reader->sliding_axis();
  const std::optional<Dim> row = passage.position(written);
  const std::optional<Dim> slope = row ? row->slope(read.variable) : std::nullopt;
  constexpr std::int64_t widest = 64;
  if (!slope || !slope->is_static() || slope->value() < 1 || slope->value() > widest) return {};
  const auto [low, high] = (*row - *slope * read.variable).range();
  if (low < -widest || high > widest) return {};

  const std::int64_t stride = slope->value();
  const Reach rows = Reach{stride, -low, high + 1 - stride}.after(*read.reach);
  const Reach& made = *written.reach;
  if (rows.pace % made.pace != 0) return {};
  return Reach{rows.pace / made.pace, ceil_divide(rows.behind - made.behind, made.pace).value(),
               ceil_divide(rows.ahead - made.ahead, made.pace).value()};
}

/// Joins two kernels that slide.
std::optional<Kernel> slide_together(const Kernel& producer, const Kernel& consumer,
                                     const Arrays& arrays) {
  const std::vector<Passage> passages = find_passages(producer, consumer, arrays);
  std::optional<Reach> window;
  for (const Passage& passage : passages) {
    const std::optional<Reach> needed = steps_needed(passage);
    if (!needed || (window && window->pace != needed->pace)) return std::nullopt;
    const Reach so_far = window.value_or(Reach{});
    window = {needed->pace, std::max(so_far.behind, needed->behind),
              std::max(so_far.ahead, needed->ahead)};
  }
  const Passage& first = passages.front();
  const auto stride = [&](const Axis& axis) {
    const DenseAccess::Digit* digit = first.written->find(axis);
    return digit ? estimate(digit->stride) : 0;
  };
  std::vector<Axis> outer = producer.shared;
  std::erase_if(outer, [&](const Axis& axis) {
    return stride(axis) < stride(*first.writer->sliding_axis());
  });

  Kernel kernel = join(producer, consumer, outer, passages);
  for (Stage& stage : kernel.stages | std::views::take(producer.stages.size())) {
    for (Axis& axis : stage.parallel) {
      if (axis.reach) axis.reach = axis.reach->after(*window);
    }
  }
  // Others may want rows of the producer that the consumer never reads.
  kernel.slides =
      max(*consumer.slides, ceil_divide(*producer.slides - window->ahead, window->pace));
  return kernel;
}

/// The kernel itself if it slides, and otherwise each way in which it could, outermost first.
std::vector<Kernel> sliding_forms(const Kernel& kernel) {
  if (kernel.slides) return {kernel};
  std::vector<Axis> axes = kernel.shared;
  const Dim& offset = kernel.stages.back().stores.back().offset;
  std::ranges::stable_sort(axes, std::greater(),
                           [&](const Axis& axis) { return first_stride(offset, axis.variable); });
  // The innermost is left for the vectors.
  if (!axes.empty()) axes.pop_back();
  return axes | std::views::transform(std::bind_front(slid_along, kernel)) |
         std::ranges::to<std::vector>();
}

}  // namespace

Kernel join_by_tiles(const Kernel& producer, const Kernel& consumer, const Arrays& arrays) {
  return join(producer, consumer, producer.shared, find_passages(producer, consumer, arrays));
}

std::optional<Kernel> join_by_sliding(const Kernel& producer, const Kernel& consumer,
                                      const Arrays& arrays) {
  const std::vector<Kernel> consumers = sliding_forms(consumer);
  for (const Kernel& earlier : sliding_forms(producer)) {
    for (const Kernel& later : consumers) {
      std::optional<Kernel> kernel = slide_together(earlier, later, arrays);
      if (kernel && (producer.slides || *kernel->stages.front().sliding_axis()->reach != Reach{}))
        return kernel;
    }
  }
  return std::nullopt;
}

}  // namespace tenon::jit
