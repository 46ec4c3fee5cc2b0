#include "onednn/onednn.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <oneapi/dnnl/dnnl.hpp>
#include <oneapi/dnnl/dnnl_threadpool.hpp>

#include <tenon/runtime/threads.hpp>

#include "loops/arrays.hpp"

namespace tenon::jit {
namespace {

using Description = dnnl::memory::desc;
using runtime::LibraryCall;

/// Runs oneDNN's work on the TBB arena that the calling thread is in.
class ArenaThreads : public dnnl::threadpool_interop::threadpool_iface {
 public:
  explicit ArenaThreads(int count) : count_(count) {}

  int get_num_threads() const override { return count_; }
  bool get_in_parallel() const override { return in_parallel; }
  std::uint64_t get_flags() const override { return 0; }
  void wait() override {}

  void parallel_for(int count, const std::function<void(int, int)>& function) override {
    const auto run = [&](int share) {
      const bool was_in_parallel = std::exchange(in_parallel, true);
      function(share, count);
      in_parallel = was_in_parallel;
    };
    if (count_ == 1) {
      for (int share = 0; share < count; ++share) run(share);
      return;
    }
    runtime::fork_and_join(count, std::cref(run));
  }

 private:
  static inline thread_local bool in_parallel = false;
  int count_;
};

/// oneDNN splits the work when it creates a primitive, by a thread-local setting that may also be
/// the host's.
class ConcurrencyScope {
 public:
  explicit ConcurrencyScope(int threads) {
    dnnl_threadpool_interop_get_max_concurrency(&previous_);
    dnnl_threadpool_interop_set_max_concurrency(threads);
  }
  ConcurrencyScope(const ConcurrencyScope&) = delete;
  ConcurrencyScope& operator=(const ConcurrencyScope&) = delete;
  ~ConcurrencyScope() { dnnl_threadpool_interop_set_max_concurrency(previous_); }

 private:
  int previous_ = 1;
};

const dnnl::engine& engine() {
  static const dnnl::engine cpu(dnnl::engine::kind::cpu, 0);
  return cpu;
}

[[noreturn]] void rethrow(const dnnl::error& error) {
  throw Error(fmt::format("oneDNN failed: {}; generated kernels can do without it", error.what()));
}

Description dense(const Extents& extents, const AxisOrder& order) {
  Extents strides(extents.size());
  std::int64_t stride = 1;
  for (const int axis : order | std::views::reverse) {
    strides[axis] = stride;
    stride *= extents[axis];
  }
  return {extents, dnnl::memory::data_type::f32, strides};
}

/// The weights as the graph has them. oneDNN gives the groups an axis of their own.
Description plain_weights(const LibraryCall& call, const Bindings& sizes) {
  Extents extents = evaluate(call.weights, sizes);
  if (call.convolution && call.convolution->groups > 1) {
    extents[0] /= call.convolution->groups;
    extents.insert(extents.begin(), call.convolution->groups);
  }
  return dense(extents, row_major(static_cast<int>(extents.size())));
}

dnnl::primitive_desc describe_call(const LibraryCall& call, const Description& weights,
                                   const Bindings& sizes, int threads) {
  const ConcurrencyScope scope(threads);
  dnnl::primitive_attr attributes;
  // The library's own scratchpad is not safe under concurrent calls, and without `strict` an
  // environment variable could lower the precision.
  attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
  attributes.set_fpmath_mode(dnnl::fpmath_mode::strict);

  const int rank = static_cast<int>(call.source.size());
  const AxisOrder order = call.convolution ? channels_last(rank) : row_major(rank);
  const Description source = dense(evaluate(call.source, sizes), order);
  const Description destination = dense(evaluate(call.destination, sizes), order);
  if (!call.convolution) {
    return dnnl::matmul::primitive_desc(engine(), source, weights, destination, attributes);
  }
  const primitive::Conv& conv = *call.convolution;
  Extents gaps = conv.dilations;
  for (std::int64_t& gap : gaps) --gap;
  return dnnl::convolution_forward::primitive_desc(
      engine(), dnnl::prop_kind::forward_inference, dnnl::algorithm::convolution_direct, source,
      weights, destination, conv.strides, gaps, evaluate(conv.pads_before, sizes),
      evaluate(conv.pads_after, sizes), attributes);
}

class Routine : public runtime::LibraryRoutine {
 public:
  Routine(const dnnl::primitive_desc& description, int threads)
      : threads_(threads),
        stream_(dnnl::threadpool_interop::make_stream(engine(), &threads_)),
        scratch_bytes_(static_cast<std::int64_t>(description.scratchpad_desc().get_size())) {
    const ConcurrencyScope scope(threads);
    primitive_ = dnnl::primitive(description.get());
    for (const int role : roles) {
      arguments_[role] = {description.query_md(dnnl::query::exec_arg_md, role), engine(), nullptr};
    }
  }

  std::int64_t scratch_bytes() const override { return scratch_bytes_; }

  void run(std::byte* const* buffers, std::byte* scratch) override try {
    for (std::size_t number = 0; number < roles.size(); ++number) {
      arguments_[roles.at(number)].set_data_handle(number < 3 ? buffers[number] : scratch);
    }
    primitive_.execute(stream_, arguments_);
  } catch (const dnnl::error& error) {
    rethrow(error);
  }

 private:
  static constexpr std::array roles{DNNL_ARG_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_DST,
                                    DNNL_ARG_SCRATCHPAD};

  ArenaThreads threads_;
  dnnl::stream stream_;
  std::int64_t scratch_bytes_;
  dnnl::primitive primitive_;
  std::unordered_map<int, dnnl::memory> arguments_;
};

/// A contraction with an empty operand, whose result, if it has one, is a sum of nothing.
class EmptyRoutine : public runtime::LibraryRoutine {
 public:
  explicit EmptyRoutine(std::int64_t elements) : elements_(elements) {}
  std::int64_t scratch_bytes() const override { return 0; }
  void run(std::byte* const* buffers, std::byte*) override {
    std::fill_n(reinterpret_cast<float*>(buffers[2]), elements_, 0.0F);
  }

 private:
  std::int64_t elements_;
};

}  // namespace

std::string onednn_identity() {
  const dnnl::version_t& version = *dnnl::version();
  return fmt::format("{}.{}.{} {} {}", version.major, version.minor, version.patch, version.hash,
                     std::to_underlying(dnnl::get_effective_cpu_isa()));
}

bool onednn_supports(const Node& node) {
  const Value result = node.result();
  const auto is_empty = [](Value value) { return product(value.shape()) == 0; };
  if (result.element_type() != f32 || result.rank() > 5 ||
      std::ranges::any_of(node.operands, is_empty)) {
    return false;
  }
  const auto* conv = node.as<primitive::Conv>();
  if (!conv) return true;
  // Weights that arrive at run time would need a reorder on every call.
  const Tensor* weights = node.operands[1].constant();
  if (!weights) return false;
  // It skips the padding, where zero times an infinite weight would give NaN. Nor does it take
  // windows that lie in the padding alone.
  bool pads = false;
  for (std::size_t axis = 0; axis < conv->strides.size(); ++axis) {
    const Dim reach = window_span(weights->extents()[axis + 2], conv->dilations[axis]) - 1;
    for (const Dim& amount : {conv->pads_before[axis], conv->pads_after[axis]}) {
      if (!provably_at_most(amount, reach)) return false;
      pads = pads || amount != 0;
    }
  }
  return !pads || all_finite(*weights);
}

ReorderedWeights reorder_weights(const LibraryCall& call, const Tensor& weights,
                                 const Bindings& sizes, int threads) try {
  const Description plain = plain_weights(call, sizes);
  const Description any(plain.get_dims(), dnnl::memory::data_type::f32,
                        dnnl::memory::format_tag::any);
  Description chosen = describe_call(call, any, sizes, threads).weights_desc(0);
  const auto write = [plain, chosen, weights](std::byte* memory) {
    const ConcurrencyScope scope(1);
    ArenaThreads one_thread(1);
    const dnnl::stream stream = dnnl::threadpool_interop::make_stream(engine(), &one_thread);
    dnnl::memory from(plain, engine(), const_cast<std::byte*>(weights.data()));
    dnnl::memory to(chosen, engine(), memory);
    dnnl::reorder(from, to).execute(stream, from, to);
  };
  return {chosen.get_blob(), static_cast<std::int64_t>(chosen.get_size()), write};
} catch (const dnnl::error& error) {
  rethrow(error);
}

std::unique_ptr<runtime::LibraryRoutine> prepare_onednn_call(const LibraryCall& call,
                                                             const Bindings& sizes,
                                                             int threads) try {
  const auto count = [&](const Shape& shape) { return product(shape).evaluate(sizes); };
  if (count(call.source) == 0 || count(call.weights) == 0) {
    return std::make_unique<EmptyRoutine>(count(call.destination));
  }
  const Description weights =
      call.weights_layout.empty() ? plain_weights(call, sizes) : Description(call.weights_layout);
  return std::make_unique<Routine>(describe_call(call, weights, sizes, threads), threads);
} catch (const dnnl::error& error) {
  rethrow(error);
}

}  // namespace tenon::jit
