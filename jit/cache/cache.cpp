#include "cache/cache.hpp"

#include "cache/folder.hpp"
#include "cache/key.hpp"
#include "cache/serialize.hpp"

namespace tenon::jit {
namespace {

using runtime::Executable;

class Lookup {
 public:
  explicit Lookup(Compilation& compilation)
      : compilation_(&compilation),
        folder_(compilation.options().cache_folder, compilation.options().cache_limit_bytes) {}

  std::optional<Executable> fetch(const Digest& key) {
    compilation_->end_phase("hash the model");
    const std::optional<MappedParts> entry = folder_.find(key);
    if (!entry) return std::nullopt;
    Executable executable =
        restore_executable(*entry, [&] { return host_functions(compilation_->optimised()); });
    compilation_->report().cache = CacheOutcome::hit;
    compilation_->end_phase("read the cache");
    if (compilation_->options().passes.dump) compilation_->optimised();
    return executable;
  }

  /// `check` may throw an InputError to say that the key no longer holds.
  Executable assemble(const Digest& key, const std::function<void()>& check) {
    HostFunctions functions = host_functions(compilation_->optimised());
    Executable executable = compilation_->assemble();
    CompileReport& report = compilation_->report();
    try {
      check();
      folder_.store(key, serialize_executable(executable, std::move(functions)).parts());
      report.cache = CacheOutcome::stored;
    } catch (const InputError& error) {
      // A full disk is no reason to do without the program.
      report.cache = CacheOutcome::not_stored;
      report.cache_complaint = error.what();
    }
    compilation_->end_phase("write the cache");
    return executable;
  }

 private:
  Compilation* compilation_;
  CacheFolder folder_;
};

}  // namespace

Executable assemble_or_fetch(Compilation& compilation, const SourceInUse* origin) {
  Lookup lookup(compilation);
  const Digest settings = key_of_settings(compilation.options(), compilation.target());
  const PassOptions& passes = compilation.options().passes;
  const bool has_user_passes = !passes.rules.empty() || !passes.extra_passes.empty();

  if (origin && !has_user_passes) {
    const Digest key = key_of_source(settings, *origin->source);
    if (auto executable = lookup.fetch(key)) return *std::move(executable);
    compilation.given();
    if (origin->decides_graph) {
      return lookup.assemble(key, [&] {
        if (key_of_source(settings, *origin->source) != key)
          throw InputError("the model changed while it was compiled");
      });
    }
  }
  // The user's code cannot be hashed, but what it makes of the graph can. Folding may run a host
  // call.
  const bool is_optimised = has_user_passes || !host_functions(compilation.given()).empty();
  const Digest key = key_of_graph(
      settings, is_optimised ? compilation.optimised() : compilation.given(), is_optimised);
  if (auto executable = lookup.fetch(key)) return *std::move(executable);
  return lookup.assemble(key, [] {});
}

}  // namespace tenon::jit
