#include <tenon/runtime/trace.hpp>

#include <algorithm>
#include <list>

#include <tenon/internal/float_mode.hpp>

#include "frame.hpp"

namespace tenon::runtime {
namespace {

template <class T>
void copy_strided(const T* source, std::span<const std::int64_t> extents,
                  std::span<const std::int64_t> strides, T*& target) {
  if (extents.empty()) {
    *target++ = *source;
  } else if (extents.size() == 1) {
    for (std::int64_t k = 0; k < extents[0]; ++k) *target++ = source[k * strides[0]];
  } else {
    for (std::int64_t k = 0; k < extents[0]; ++k)
      copy_strided(source + k * strides[0], extents.subspan(1), strides.subspan(1), target);
  }
}

class Tracer {
 public:
  Tracer(const Block& block, const Frame& frame)
      : block_(&block), frame_(&frame), last_reader_(block.buffers.size(), -1) {
    for (const auto& [position, step] : std::views::enumerate(block.steps)) {
      for (const int buffer : step.reads) last_reader_[buffer] = static_cast<int>(position);
    }
  }

  StepTrace after(int position) {
    const Step& step = block_->steps[position];
    StepTrace trace;
    std::erase_if(live_,
                  [&](const Live& old) { return last_reader_[old.stored->buffer] <= position; });
    for (Live& old : live_) {
      const auto meets = [&](int buffer) { return overlap(buffer, old.stored->buffer); };
      if (std::ranges::none_of(step.writes, meets)) continue;
      if (const Tensor now = read(*old.stored); std::exchange(old.tensor, now) != now)
        trace.overwritten_step = old.step;
    }
    for (const StoredValue& stored : step.stored) {
      trace.results.push_back({stored.value, read(stored)});
      live_.push_back({position, &stored, trace.results.back().tensor});
    }
    return trace;
  }

 private:
  struct Live {
    int step;
    const StoredValue* stored;
    Tensor tensor;
  };

  const Bindings& sizes() const { return frame_->sizes().values(); }

  bool overlap(int first, int second) const {
    const auto end = [&](int buffer) {
      return frame_->address(buffer) + block_->buffers[buffer].bytes().evaluate(sizes());
    };
    return std::max(frame_->address(first), frame_->address(second), std::less()) <
           std::min(end(first), end(second), std::less());
  }

  Tensor read(const StoredValue& stored) const {
    Tensor tensor(stored.type.element, evaluate(stored.type.shape, sizes()));
    if (tensor.size() == 0) return tensor;
    // Poisoned memory is no valid bool.
    dispatch(tensor.type() == boolean ? u8 : tensor.type(), [&]<class T>(T) {
      T* target = reinterpret_cast<T*>(tensor.data());
      const auto* start = reinterpret_cast<const T*>(frame_->address(stored.buffer));
      copy_strided(start + stored.offset.evaluate(sizes()), tensor.extents(),
                   evaluate(stored.strides, sizes()), target);
    });
    return tensor;
  }

  const Block* block_;
  const Frame* frame_;
  std::vector<int> last_reader_;  ///< By buffer.
  std::list<Live> live_;
};

}  // namespace

void trace(const Program& program, const Tensors& inputs,
           const std::function<void(const StepTrace&, const ShapeBinder&)>& report) {
  const Block& block = executable_of(program).main;
  const std::vector<Tensor> tensors = arrange_inputs(block.inputs, inputs);
  std::vector<TensorView> views;
  views.reserve(tensors.size());
  for (const Tensor& tensor : tensors) views.push_back(view(tensor));
  const FloatMode mode(executable_of(program).flushes_subnormals);
  Environment environment(program.loaded(), Workspace::on_heap(false));
  Frame frame(environment, block);
  frame.bind({}, views);
  Tracer tracer(block, frame);
  const Frame::Watcher watcher = [&](int step, auto) { report(tracer.after(step), frame.sizes()); };
  frame.run(&watcher);
}

const Executable& executable_of(const Program& program) {
  return program.loaded().executable;
}

const Linkage& linkage_of(const Program& program) {
  return program.loaded().linkage;
}

}  // namespace tenon::runtime
