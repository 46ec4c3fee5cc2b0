#include <tenon/tenon.h>

#include <fmt/format.h>

#include <deque>

#include <tenon/compile_onnx.hpp>
#include <tenon/context.hpp>
#include <tenon/onnx.hpp>

#include "dlpack.hpp"

namespace {

using namespace tenon;

/// Declarations as C sees them, and the memory that they point to.
class Declarations {
 public:
  /// `declared` must outlive this.
  template <class Declaration>
  explicit Declarations(std::span<const Declaration> declared) {
    for (const Declaration& each : declared) {
      Extents& shape = shapes_.emplace_back();
      std::vector<const char*>& symbols = symbols_.emplace_back();
      for (const Dim& dim : each.type.shape) {
        shape.push_back(dim.is_static() ? dim.value() : -1);
        symbols.push_back(dim.is_static() ? nullptr : texts_.emplace_back(format_as(dim)).c_str());
      }
      all_.push_back({each.name.c_str(), dlpack::to_dlpack(each.type.element),
                      static_cast<int>(shape.size()), shape.data(), symbols.data()});
    }
  }

  std::span<const TenonDeclaration> all() const { return all_; }

 private:
  std::vector<TenonDeclaration> all_;
  std::deque<Extents> shapes_;
  std::deque<std::vector<const char*>> symbols_;
  std::deque<std::string> texts_;
};

/// It does not allocate, since the error may be a lack of memory.
std::array<char, 4096>& last_error() {
  static thread_local std::array<char, 4096> message{};
  return message;
}

TenonStatus fail(TenonStatus status, const std::exception& error) {
  *fmt::format_to_n(last_error().data(), last_error().size() - 1, "{}", error.what()).out = '\0';
  return status;
}

TenonStatus attempt(const auto& work) try {
  work();
  return TENON_OK;
} catch (const GraphError& error) {
  return fail(TENON_GRAPH_ERROR, error);
} catch (const InputError& error) {
  return fail(TENON_INPUT_ERROR, error);
} catch (const Cancelled& error) {
  return fail(TENON_CANCELLED, error);
} catch (const InternalError& error) {
  return fail(TENON_INTERNAL_ERROR, error);
} catch (const std::exception& error) {
  return fail(TENON_OTHER_ERROR, error);
}

template <class T>
T* given(T* pointer, std::string_view argument) {
  if (!pointer) throw InputError(fmt::format("the argument '{}' is null", argument));
  return pointer;
}

/// Gives the caller a new handle to what `make` returns.
template <class Handle>
TenonStatus create(Handle** result, std::string_view argument, const auto& make) {
  return attempt([&] {
    Handle*& place = *given(result, argument);
    place = new Handle{make()};
  });
}

void hand_out(std::span<const TenonDeclaration> all, const TenonDeclaration** first,
              size_t* count) {
  std::tie(*given(first, "first"), *given(count, "count")) = std::pair(all.data(), all.size());
}

CompileOptions to_options(const TenonOptions* given) {
  CompileOptions options;
  if (!given) return options;
  options.threads = given->threads;
  options.realtime = given->realtime != 0;
  options.flush_denormals = given->flush_denormals != 0;
  if (given->cache_folder) options.cache_folder = given->cache_folder;
  if (given->cache_limit_bytes != 0) options.cache_limit_bytes = given->cache_limit_bytes;
  return options;
}

TensorView to_view(const DLTensor* tensor, const char* name) {
  return dlpack::from_dlpack(*given(tensor, "tensor"), given(name, "name"));
}

}  // namespace

struct TenonGraph {
  Graph graph;
};

struct TenonProgram {
  Program program;
  Declarations inputs{program.inputs()};
  Declarations outputs{program.outputs()};
};

struct TenonContext {
  Program program;
  Context context;
  std::vector<dlpack::Axes> output_axes{program.outputs().size()};
};

struct TenonStop {
  std::stop_source source;
};

const char* tenon_last_error() {
  return last_error().data();
}

const char* tenon_version() {
  return TENON_VERSION;
}

TenonStatus tenon_load_onnx(const char* path, TenonGraph** graph) {
  return create(graph, "graph", [&] { return load_onnx(given(path, "path")); });
}

TenonStatus tenon_load_onnx_bytes(const void* bytes, size_t size, TenonGraph** graph) {
  return create(graph, "graph", [&] {
    return load_onnx_bytes({static_cast<const std::byte*>(given(bytes, "bytes")), size});
  });
}

void tenon_graph_free(TenonGraph* graph) {
  delete graph;
}

TenonStatus tenon_compile(const TenonGraph* graph, const TenonOptions* options,
                          TenonProgram** program) {
  return create(program, "program",
                [&] { return compile(given(graph, "graph")->graph, to_options(options)); });
}

TenonStatus tenon_compile_onnx(const char* path, const TenonOptions* options,
                               TenonProgram** program) {
  return create(program, "program",
                [&] { return compile_onnx(given(path, "path"), to_options(options)); });
}

void tenon_program_free(TenonProgram* program) {
  delete program;
}

TenonStatus tenon_inputs(const TenonProgram* program, const TenonDeclaration** first,
                         size_t* count) {
  return attempt([&] { hand_out(given(program, "program")->inputs.all(), first, count); });
}

TenonStatus tenon_outputs(const TenonProgram* program, const TenonDeclaration** first,
                          size_t* count) {
  return attempt([&] { hand_out(given(program, "program")->outputs.all(), first, count); });
}

TenonStatus tenon_required_bytes(const TenonProgram* program, const char* const* symbols,
                                 const int64_t* sizes, size_t count, size_t* bytes) {
  return attempt([&] {
    Bindings all;
    for (size_t k = 0; k < count; ++k)
      all[given(given(symbols, "symbols")[k], "symbols")] = given(sizes, "sizes")[k];
    *given(bytes, "bytes") = given(program, "program")->program.required_bytes(all);
  });
}

TenonStatus tenon_context_new(const TenonProgram* program, TenonContext** context) {
  return create(context, "context", [&] {
    const Program& shared = given(program, "program")->program;
    return TenonContext{shared, Context(shared)};
  });
}

TenonStatus tenon_context_new_in(const TenonProgram* program, void* arena, size_t bytes,
                                 TenonContext** context) {
  return create(context, "context", [&] {
    const Program& shared = given(program, "program")->program;
    if (bytes > 0) given(arena, "arena");
    return TenonContext{shared, Context(shared, {static_cast<std::byte*>(arena), bytes})};
  });
}

void tenon_context_free(TenonContext* context) {
  delete context;
}

TenonStatus tenon_bind_input(TenonContext* context, const char* name, const DLTensor* tensor) {
  return attempt([&] {
    const TensorView view = to_view(tensor, name);
    given(context, "context")->context.bind_input(name, view);
  });
}

TenonStatus tenon_bind_output(TenonContext* context, const char* name, const DLTensor* tensor) {
  return attempt([&] {
    const TensorView view = to_view(tensor, name);
    given(context, "context")->context.bind_output(name, view);
  });
}

TenonStatus tenon_tie(TenonContext* context, const char* output, const char* input,
                      const DLTensor* initial) {
  return attempt([&] {
    std::optional<Tensor> start;
    if (initial) start = Tensor::borrow(to_view(initial, given(input, "input")));
    given(context, "context")->context.tie(given(output, "output"), given(input, "input"), start);
  });
}

TenonStatus tenon_reset(TenonContext* context) {
  return attempt([&] { given(context, "context")->context.reset(); });
}

TenonStatus tenon_prepare(TenonContext* context) {
  return attempt([&] { given(context, "context")->context.prepare(); });
}

TenonStatus tenon_run(TenonContext* context, const TenonStop* stop) {
  return attempt([&] {
    Context& inner = given(context, "context")->context;
    stop ? inner.run(stop->source.get_token()) : inner.run();
  });
}

TenonStatus tenon_output(TenonContext* context, const char* name, DLTensor* tensor) {
  return attempt([&] {
    const std::string_view wanted = given(name, "name");
    const TensorView output = given(context, "context")->context.output(wanted);
    const std::span all = context->program.outputs();
    const auto number = std::ranges::find(all, wanted, &OutputDeclaration::name) - all.begin();
    *given(tensor, "tensor") = dlpack::to_dlpack(output, context->output_axes[number]);
  });
}

TenonStatus tenon_stop_new(TenonStop** stop) {
  return create(stop, "stop", [] { return std::stop_source(); });
}

void tenon_stop_request(TenonStop* stop) {
  if (stop) stop->source.request_stop();
}

void tenon_stop_free(TenonStop* stop) {
  delete stop;
}
