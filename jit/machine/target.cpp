#include <tenon/machine/target.hpp>

#include <algorithm>
#include <string>
#include <vector>

#include <fmt/ranges.h>
#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/TargetParser/Host.h>
#include <llvm/TargetParser/Triple.h>
#include <llvm/TargetParser/X86TargetParser.h>

#include <tenon/error.hpp>

namespace tenon::jit {
namespace {

using Features = llvm::StringMap<bool>;

/// Sorted, so that one CPU always gives one string. That also puts the absent features last, where
/// LLVM lets them overrule those that would imply them.
std::string join(const Features& features) {
  std::vector<std::string> words;
  for (const auto& feature : features) {
    words.push_back((feature.second ? "+" : "-") + feature.first().str());
  }
  std::ranges::sort(words);
  return fmt::to_string(fmt::join(words, ","));
}

Features features_of(llvm::StringRef cpu) {
  llvm::SmallVector<llvm::StringRef> names;
  llvm::X86::getFeaturesForCPU(cpu, names);
  Features features;
  for (const llvm::StringRef name : names) {
    features[name] = true;
    llvm::X86::updateImpliedFeatures(name, true, features);
  }
  return features;
}

Target x86_target(const std::string& triple, const std::string& cpu, const Features& features) {
  const bool has_avx512 = features.lookup("avx512f") && features.lookup("avx512dq") &&
                          features.lookup("avx512bw") && features.lookup("avx512vl");
  const int narrower_bytes = features.lookup("avx2") ? 32 : 16;
  return {.triple = triple,
          .cpu = cpu,
          .features = join(features),
          .vector_bytes = has_avx512 ? 64 : narrower_bytes,
          .vector_registers = has_avx512 ? 32 : 16,
          .has_fused_multiply_add = features.lookup("fma"),
          .has_avx512 = has_avx512,
          .has_byte_products = features.lookup(has_avx512 ? "avx512vnni" : "avxvnni"),
          .has_vector_rounding = features.lookup("sse4.1")};
}

Target x86_target(const std::string& triple, InstructionSet cap) {
  const Features host = llvm::sys::getHostCPUFeatures();
  if (cap == InstructionSet::native)
    return x86_target(triple, llvm::sys::getHostCPUName().str(), host);
  const std::string cpu = cap == InstructionSet::avx2 ? "x86-64-v3" : "x86-64";
  Features features = features_of(cpu);
  for (auto& feature : features) {
    if (host.contains(feature.first())) feature.second = host.lookup(feature.first());
  }
  return x86_target(triple, cpu, features);
}

/// Elsewhere vectors are 16 bytes, as NEON's are, and only the baseline is a cap.
Target other_target(const llvm::Triple& triple, InstructionSet cap) {
  const bool is_baseline = cap == InstructionSet::baseline;
  return {.triple = triple.str(),
          .cpu = is_baseline ? "generic" : llvm::sys::getHostCPUName().str(),
          .features = is_baseline ? "" : join(llvm::sys::getHostCPUFeatures()),
          .vector_bytes = 16,
          .vector_registers = triple.isAArch64() ? 32 : 16,
          .has_fused_multiply_add = triple.isAArch64(),
          .has_vector_rounding = triple.isAArch64()};
}

}  // namespace

Target host_target(InstructionSet cap) {
  const llvm::Triple triple(llvm::sys::getProcessTriple());
  return triple.isX86() ? x86_target(triple.str(), cap) : other_target(triple, cap);
}

Target named_target(const std::string& cpu) {
  if (llvm::X86::parseArchX86(cpu, /*Only64Bit=*/true) == llvm::X86::CK_None) {
    throw InputError(fmt::format(
        "there is no CPU {:?}; name one as GCC's -march does, such as x86-64, x86-64-v3 (AVX2), "
        "x86-64-v4 (AVX-512), znver4 or sapphirerapids",
        cpu));
  }
  return x86_target(llvm::sys::getProcessTriple(), cpu, features_of(cpu));
}

}  // namespace tenon::jit
