#include "arguments.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <charconv>

namespace tenon::command {
namespace {

using tools::Engine;
using tools::Seconds;

constexpr const char* shared_group = "OPTIONS OF ALL COMMANDS";

/// A decimal number from 0 to `most`. CLI11 would take "010" for octal, and let NaN into a range.
template <class Number>
Number parse_number(std::string_view option, std::string_view text, Number most) {
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error == std::errc() && end == text.end() && number >= 0 && number <= most) return number;
  throw InputError(fmt::format("{} takes a {}number from 0 to {}, not '{}'", option,
                               std::integral<Number> ? "whole " : "", most, text));
}

/// NAME=N,N,... The name may hold '=' itself.
tools::Sweep parse_sizes(std::string_view option, const std::string& text) {
  const std::size_t equals = text.rfind('=');
  if (equals == std::string::npos || equals + 1 == text.size()) {
    throw InputError(
        fmt::format("{} takes a name and a size, as in batch=8, not '{}'", option, text));
  }
  tools::Sweep sweep{text.substr(0, equals)};
  for (const auto size : std::string_view(text).substr(equals + 1) | std::views::split(',')) {
    sweep.sizes.push_back(parse_number(option, std::string_view(size), max_symbolic_extent));
  }
  return sweep;
}

void add_size(Bindings& sizes, const std::string& text) {
  const tools::Sweep given = parse_sizes("--dim", text);
  if (given.sizes.size() > 1) {
    throw InputError(
        fmt::format("--dim takes one size, not '{}'; see `tenon bench --sweep`", text));
  }
  if (!sizes.emplace(given.symbol, given.sizes.front()).second) {
    throw InputError(fmt::format("dimension '{}' is given twice", given.symbol));
  }
}

/// Declares the options of one command.
class Options {
 public:
  using Handler = std::function<void(const std::string&)>;

  Options(CLI::App& command, std::string group) : command_(&command), group_(std::move(group)) {}

  void flag(const char* name, bool& target, const char* help) {
    command_->add_flag(name, target, help)->group(group_);
  }

  CLI::Option* text(const char* name, const std::string& form, Handler handle, const char* help) {
    return command_->add_option(name)->description(help)->option_text(form)->group(group_)->each(
        std::move(handle));
  }

  void repeated(const char* name, const char* form, Handler handle, const char* help) {
    text(name, form, std::move(handle), help)->take_all();
  }

  template <class Number>
  void number(const char* name, const char* form, Number most, auto store, const char* help) {
    text(name, form, [=](const std::string& word) { store(parse_number(name, word, most)); }, help);
  }

  template <class Choice>
  void choice(const char* name, Choice& target,
              const std::vector<std::pair<std::string, Choice>>& choices, const char* help) {
    const std::string form = fmt::to_string(fmt::join(std::views::keys(choices), "|"));
    const auto choose = [=, &target](const std::string& word) {
      const auto found = std::ranges::find(choices, word, &std::pair<std::string, Choice>::first);
      if (found == choices.end()) {
        throw InputError(fmt::format("{} takes {}, not '{}'", name, form, word));
      }
      target = found->second;
    };
    text(name, form, choose, help);
  }

 private:
  CLI::App* command_;
  std::string group_;
};

void add_shared_options(Options options, Arguments& arguments) {
  tools::ModelOptions& model = arguments.model;
  CompileOptions& compile = model.compile;
  options.repeated(
      "--input", "NAME=FILE", [&](const auto& text) { model.input_files.push_back(text); },
      "A .npy or TensorProto .pb file for an input. An input left out takes the model's default, "
      "or else seeded random values: standard normal, or 0 and 1 for integers");
  options.text(
      "--data-set", "DIR", [&](const std::string& path) { model.data_set = path; },
      "A test_data_set folder, which gives the inputs, and to `compare` the recorded outputs too");
  options.repeated(
      "--dim", "NAME=N", [&](const auto& text) { add_size(model.sizes, text); },
      "The size of a symbolic dimension that no input file fixes (default: 1)");
  options.number(
      "--seed", "N", INT64_MAX, [&](std::int64_t seed) { model.seed = seed; },
      "The seed of random inputs (default: 0)");
  options.choice("--engine", model.engine,
                 {{"jit", Engine::jit}, {"interpreter", Engine::interpreter}},
                 "What `run` and `bench` use (default: jit)");
  options.choice(
      "--kernels", compile.kernels,
      {{"auto", Kernels::automatic}, {"llvm", Kernels::llvm}, {"onednn", Kernels::onednn}},
      "Who runs matrix products and convolutions (default: auto)");
  options.number(
      "--threads", "N", 1024, [&](int threads) { compile.threads = threads; },
      "The most threads to use (default, or 0: the cores that the process may use)");
  options.flag("--realtime", compile.realtime,
               "Use only generated code, on the calling thread, and refuse a model whose runs "
               "would allocate");
  options.flag("--flush-denormals", compile.flush_denormals, "Take subnormal numbers for zero");
  options.text(
      "--cache-dir", "DIR", [&](const std::string& path) { compile.cache_folder = path; },
      "Keep compiled code and packed weights here, and reuse them (default: no cache)");
  options.number(
      "--cache-limit", "MIB", std::int64_t{1} << 40,
      [&](std::int64_t size) { compile.cache_limit_bytes = size << 20; },
      "The most that the cache holds, in MiB (default: 4096)");
  options.choice("--instruction-set", compile.instruction_set,
                 {{"native", InstructionSet::native},
                  {"avx2", InstructionSet::avx2},
                  {"baseline", InstructionSet::baseline}},
                 "A cap on generated code (default: native)");
  options.repeated(
      "--disable-pass", "NAME", [&](const auto& name) { compile.passes.disabled.push_back(name); },
      "Skip a pass; `tenon inspect` lists them");
  options.flag("--fast-math", compile.passes.fast_math, "Assume that no value is NaN or infinite");
  options.repeated(
      "--keep", "NAME", [&](const auto& name) { model.kept.push_back(name); },
      "Also give the tensor of this name from inside the model");
  options.flag("--keep-all", model.keep_all, "Also give every tensor inside the model");
  options.repeated(
      "--only", "NAME", [&](const auto& name) { model.only.push_back(name); },
      "Give just these tensors, and compute only what they need");
  options.repeated(
      "--freeze", "NAME", [&](const auto& name) { model.frozen.push_back(name); },
      "Make a constant of this input, from its --input file or its default");
  options.flag("--poison", compile.poison, "Fill dead memory with NaN, to expose a read of it");
  options.number(
      "--memory-limit", "MIB", std::int64_t{1} << 40,
      [&](std::int64_t size) { arguments.memory_limit = size << 20; },
      "The most memory for tensors, weights and arenas, in MiB (default: the machine's)");
  options.flag("--json", arguments.json, "Print one JSON object; notes go to standard error");
}

void add_run_options(Options options, Arguments& arguments) {
  options.text(
      "--output-dir", "DIR", [&](const std::string& path) { arguments.output_folder = path; },
      "Save the outputs as DIR/output_0.npy and so on, in the graph's order");
}

void add_html_option(Options& options, Arguments& arguments) {
  options.text(
      "--html", "FILE", [&](const std::string& path) { arguments.html_file = path; },
      "Also write a report with charts, as one page");
}

void add_sweep_option(Options& options, std::optional<tools::Sweep>& sweep) {
  options.text(
      "--sweep", "NAME=N,N,...", [&](const auto& text) { sweep = parse_sizes("--sweep", text); },
      "Try each of these sizes of a symbolic dimension, compiling only once");
}

void add_inspect_options(Options options, Arguments& arguments) {
  tools::InspectOptions& inspect = arguments.inspect;
  const auto step_option = [&](const char* name, std::vector<int>& steps, const char* help) {
    options.repeated(
        name, "STEP",
        [name, &steps](const auto& text) { steps.push_back(parse_number(name, text, INT32_MAX)); },
        help);
  };
  options.flag("--graph", inspect.graph, "Also print the optimised graph");
  options.flag("--dump-passes", inspect.each_pass, "Also print the graph after each pass");
  options.flag("--loops", inspect.loops, "Also print the loops of each generated kernel");
  step_option("--ir", inspect.ir, "Also print the LLVM IR of this step's kernel");
  step_option("--assembly", inspect.assembly, "Also print its assembly");
  options.flag("--graphviz", inspect.graphviz, "Print only the optimised graph, for Graphviz");
  add_html_option(options, arguments);
}

void add_bench_options(Options options, Arguments& arguments) {
  tools::BenchOptions& bench = arguments.bench;
  options.number(
      "--duration", "SECONDS", 1e6, [&](double time) { bench.timing.duration = Seconds(time); },
      "How long to measure each size, after a tenth of that to warm up (default: 1)");
  options.number(
      "--spacing", "MICROSECONDS", 1e9,
      [&](double time) { bench.timing.spacing = Seconds(time / 1e6); },
      "Sleep before each run, as when requests arrive now and then");
  add_sweep_option(options, bench.sweep);
  options.flag("--profile", bench.profile, "Also time each step");
  add_html_option(options, arguments);
}

void add_compare_options(Options options, Arguments& arguments) {
  tools::CheckOptions& check = arguments.check;
  Tolerance& tolerance = check.tolerance;
  options.number(
      "--rtol", "R", 1e300, [&](double bound) { tolerance.relative = bound; },
      "An element agrees if its error is at most A + R * |the interpreter's value| "
      "(default: 1e-4 for f32, 1e-10 for f64, 0 for integers)");
  options.number(
      "--atol", "A", 1e300, [&](double bound) { tolerance.absolute = bound; },
      "(default: the default R times the output's largest finite magnitude)");
  options.repeated(
      "--expect", "NAME=FILE", [&](const auto& text) { check.recorded_files.push_back(text); },
      "A .npy or .pb file that this output must agree with too");
  options.number(
      "--seeds", "N", 100'000, [&](int count) { check.seeds = count; },
      "Try this many seeds of random inputs (default: 1)");
  add_sweep_option(options, check.sweep);
  options.text(
      "--reduce", "DIR", [&](const std::string& path) { check.reduce_folder = path; },
      "If the engines differ, write the smallest graph on which they still do, with its inputs");
  add_html_option(options, arguments);
}

void add_optimize_options(Options options, Arguments& arguments) {
  options
      .text(
          "--output", "FILE", [&](const std::string& path) { arguments.output_file = path; },
          "The .onnx file to write. Only the dimensions that --dim names are fixed in it")
      ->required();
}

void add_export_options(Options options, Arguments& arguments) {
  options
      .text(
          "--output", "DIR/NAME", [&](const std::string& path) { arguments.output_file = path; },
          "Write DIR/NAME.o and DIR/NAME.h, which declares NAME_run")
      ->required();
  options.text(
      "--cpu", "NAME", [&](const std::string& name) { arguments.cpu = name; },
      "The CPU to compile for, as GCC's -march names it (default: this machine's)");
}

void note_realtime(const CompileOptions& options, tools::Notes& notes) {
  if (options.threads > 1) notes.add("--realtime overrides --threads: there is one thread");
  if (options.kernels == Kernels::onednn) {
    notes.add("--realtime overrides --kernels: all kernels are generated");
  }
}

void check_engine(const Arguments& arguments) {
  if (arguments.model.engine == Engine::jit) return;
  if (arguments.command == Command::inspect || arguments.command == Command::compare ||
      arguments.command == Command::export_ || arguments.model.compile.realtime ||
      arguments.bench.profile) {
    throw InputError(
        "inspect, compare, export, --realtime, --profile and --html need compiled code; leave out "
        "--engine");
  }
}

}  // namespace

std::optional<Arguments> parse_arguments(int count, const char* const* words, tools::Notes& notes) {
  Arguments arguments;
  CLI::App app("Tenon compiles an ONNX model to vector code for this CPU, and runs it.", "tenon");
  app.set_version_flag("--version", "tenon " TENON_VERSION);
  app.require_subcommand(0, 1);
  app.get_formatter()->enable_footer_formatting(false);
  app.footer(
      "`tenon COMMAND --help` gives a command's options, with examples.\n"
      "The exit status is 0 for success, 1 for results that differ, and 2 for an error.");

  const auto add = [&](Command which, const char* name, const char* purpose, const char* examples) {
    CLI::App& command = *app.add_subcommand(name, purpose)->group("COMMANDS");
    command.footer(fmt::format("EXAMPLES:\n{}", examples));
    command.callback([&arguments, which] { arguments.command = which; });
    command.add_option("MODEL", arguments.model.path, "An .onnx file, or ONNX text (.onnxtxt)")
        ->required()
        ->option_text(" ");
    add_shared_options({command, shared_group}, arguments);
    return Options(command, "OPTIONS");
  };
  add_run_options(add(Command::run, "run", "Run a model once, and summarise or save its outputs",
                      "  tenon run model.onnx --dim batch=8\n"
                      "  tenon run model.onnx --input image=cat.npy --output-dir results"),
                  arguments);
  add_inspect_options(
      add(Command::inspect, "inspect", "Show what the passes did, the kernels, and the memory plan",
          "  tenon inspect model.onnx --dim batch=64\n"
          "  tenon inspect model.onnx --graph --loops --disable-pass merge-common"),
      arguments);
  add_bench_options(add(Command::bench, "bench", "Time start-up and steady runs",
                        "  tenon bench model.onnx --threads 1 --profile\n"
                        "  tenon bench model.onnx --sweep batch=1,8,64 --json\n"
                        "  tenon bench model.onnx --realtime --spacing 1000"),
                    arguments);
  add_compare_options(add(Command::compare, "compare",
                          "Check compiled code against the interpreter, and find any fault",
                          "  tenon compare model.onnx --dim batch=3 --seed 7\n"
                          "  tenon compare model.onnx --input x=x.npy --rtol 1e-5 --atol 1e-6\n"
                          "  tenon compare model.onnx --data-set test_data_set_0 --reduce small "
                          "--html report.html"),
                      arguments);
  add_optimize_options(add(Command::optimize, "optimize", "Write the optimised graph as ONNX",
                           "  tenon optimize model.onnx --output optimised.onnx --dim batch=1"),
                       arguments);
  add_export_options(
      add(Command::export_, "export", "Write an object file and a C header that need no Tenon",
          "  tenon export model.onnx --output generated/model --dim batch=1 --cpu x86-64-v3"),
      arguments);

  try {
    app.parse(count, words);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    const std::vector<CLI::App*> chosen = app.get_subcommands();
    throw InputError(fmt::format("{}; see `tenon {}--help`", error.what(),
                                 chosen.empty() ? "" : chosen.front()->get_name() + " "));
  }
  if (app.get_subcommands().empty()) {
    throw InputError(
        "a command is needed: run, inspect, bench, compare, optimize or export; see `tenon "
        "--help`");
  }
  if (arguments.model.compile.realtime) note_realtime(arguments.model.compile, notes);
  arguments.bench.profile = arguments.bench.profile || arguments.html_file;
  check_engine(arguments);
  if (arguments.command == Command::export_ && !arguments.model.compile.cache_folder.empty())
    notes.add("export does not use the cache");
  return arguments;
}

}  // namespace tenon::command
