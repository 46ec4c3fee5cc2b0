#include <tenon/machine/object_code.hpp>

#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <bit>
#include <cstdint>
#include <functional>
#include <future>
#include <numeric>
#include <string>
#include <vector>

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_exception.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <tenon/error.hpp>
#include <tenon/machine/arithmetic.hpp>

namespace tenon::jit {
namespace {

using Builder = llvm::IRBuilder<>;
using Body = std::function<llvm::Value*(Builder&, llvm::Value*)>;

/// An object with one function from double to double.
std::string compile_function(const std::string& name, const Body& body) {
  llvm::LLVMContext context;
  llvm::Module module("test", context);
  Builder builder(context);
  auto* function = llvm::Function::Create(
      llvm::FunctionType::get(builder.getDoubleTy(), {builder.getDoubleTy()}, false),
      llvm::Function::ExternalLinkage, name, module);
  builder.SetInsertPoint(llvm::BasicBlock::Create(context, "entry", function));
  builder.CreateRet(body(builder, function->getArg(0)));
  return compile_object(module, host_target());
}

Body adding(double amount) {
  return [=](Builder& builder, llvm::Value* x) {
    return builder.CreateFAdd(x, llvm::ConstantFP::get(x->getType(), amount));
  };
}

Body calling(const char* name) {
  return [=](Builder& builder, llvm::Value* x) {
    llvm::Module* module = builder.GetInsertBlock()->getModule();
    return builder.CreateCall(module->getOrInsertFunction(name, x->getType(), x->getType()), {x});
  };
}

LinkedCode link_function(const Body& body) {
  return link(std::array{compile_function("f", body)}, std::array{std::string("f")});
}

double call(const LinkedCode& code, double x) {
  return reinterpret_cast<double (*)(double)>(code.functions.at(0))(x);
}

bool is_mapped(void* address) {
  const auto page = std::bit_cast<std::uintptr_t>(address) / getpagesize() * getpagesize();
  return msync(std::bit_cast<void*>(page), 1, MS_ASYNC) == 0;
}

auto mentions(const std::string& text) {
  return Catch::Matchers::MessageMatches(Catch::Matchers::ContainsSubstring(text));
}

TEST_CASE("an object does not depend on what its thread compiled before") {
  const std::string fresh = std::async(std::launch::async, compile_function, "f", adding(1)).get();
  compile_function("g", calling("cos"));
  compile_function("f", adding(2));
  CHECK(compile_function("f", adding(1)) == fresh);
}

/// `sum(data, stride)` adds up the ten doubles at `data[i * stride + 1]`.
void add_strided_sum(llvm::Module& module) {
  Builder builder(module.getContext());
  llvm::Type* real = builder.getDoubleTy();
  auto* function = llvm::Function::Create(
      llvm::FunctionType::get(real, {builder.getPtrTy(), builder.getInt64Ty()}, false),
      llvm::Function::ExternalLinkage, "sum", module);
  const auto block = [&] { return llvm::BasicBlock::Create(module.getContext(), "", function); };
  llvm::BasicBlock* entry = block();
  llvm::BasicBlock* loop = block();
  llvm::BasicBlock* done = block();
  Builder(entry).CreateBr(loop);

  builder.SetInsertPoint(loop);
  llvm::PHINode* counter = builder.CreatePHI(builder.getInt64Ty(), 2);
  llvm::PHINode* before = builder.CreatePHI(real, 2);
  llvm::Value* row =
      builder.CreateGEP(real, function->getArg(0), builder.CreateMul(counter, function->getArg(1)));
  llvm::Value* after = builder.CreateFAdd(
      before, builder.CreateLoad(real, builder.CreateConstGEP1_64(real, row, 1)));
  llvm::Value* next = builder.CreateAdd(counter, builder.getInt64(1));
  builder.CreateCondBr(builder.CreateICmpSLT(next, builder.getInt64(10)), loop, done);
  counter->addIncoming(builder.getInt64(0), entry);
  counter->addIncoming(next, loop);
  before->addIncoming(llvm::ConstantFP::get(real, 0), entry);
  before->addIncoming(after, loop);
  Builder(done).CreateRet(after);
}

TEST_CASE("a loop steps through memory without multiplying") {
  llvm::LLVMContext context;
  llvm::Module to_read("test", context);
  add_strided_sum(to_read);
  CHECK_FALSE(assembly(to_read, host_target()).contains("mul"));

  llvm::Module to_run("test", context);
  add_strided_sum(to_run);
  const LinkedCode code =
      link(std::array{compile_object(to_run, host_target())}, std::array{std::string("sum")});
  std::array<double, 30> data{};
  std::ranges::iota(data, 0);
  const auto sum = reinterpret_cast<double (*)(const double*, std::int64_t)>(code.functions.at(0));
  CHECK(sum(data.data(), 3) == 145);
}

TEST_CASE("Objects call each other and the C library") {
  const std::array objects{compile_function("outer", calling("inner")),
                           compile_function("inner", calling("cbrt"))};
  CHECK(call(link(objects, std::array{std::string("outer")}), 8) == 2);
}

TEST_CASE("Threads compile and link functions of one name side by side") {
  const auto work = [](int thread) {
    double sum = 0;
    for (int turn = 0; turn < 10; ++turn) sum = call(link_function(adding(thread)), sum);
    return sum;
  };
  std::array<std::future<double>, 4> sums;
  for (int thread = 0; auto& sum : sums) sum = std::async(std::launch::async, work, thread++);
  for (int thread = 0; auto& sum : sums) CHECK(sum.get() == 10 * thread++);
}

TEST_CASE("Code is freed with its last owner") {
  LinkedCode code = link_function(adding(1));
  LinkedCode copy = code;
  code.owner.reset();
  CHECK(call(copy, 1) == 2);
  CHECK(is_mapped(copy.functions[0]));
  copy.owner.reset();
  CHECK_FALSE(is_mapped(copy.functions[0]));
}

TEST_CASE("A product and a sum are fused only on request") {
  constexpr double x = 1 + 0x1p-30;
  const auto square_less_one = [](bool is_fused) {
    return link_function([=](Builder& builder, llvm::Value* value) {
      llvm::Value* minus_one = llvm::ConstantFP::get(value->getType(), -1);
      return is_fused ? emit_multiply_add(builder, host_target(), value, value, minus_one)
                      : builder.CreateFAdd(builder.CreateFMul(value, value), minus_one);
    });
  };
  CHECK(call(square_less_one(false), x) == 0x1p-29);
  const double kept = host_target().has_fused_multiply_add ? 0x1p-60 : 0;
  CHECK(call(square_less_one(true), x) == 0x1p-29 + kept);
}

TEST_CASE("Faults are errors that name their cause") {
  const Body wrong_result = [](Builder& builder, llvm::Value*) { return builder.getInt32(0); };
  CHECK_THROWS_MATCHES(link_function(wrong_result), InternalError, mentions("return type"));
  const Body wrong_type = [](Builder& builder, llvm::Value* x) {
    const std::array operands{Batch{x}};
    return emit_operation(builder, host_target(), ScalarOperation::bit_not, f64, f64, operands)[0];
  };
  CHECK_THROWS_MATCHES(link_function(wrong_type), InternalError, mentions("bit_not"));
  CHECK_THROWS_MATCHES(link_function(calling("absent")), InternalError, mentions("absent"));
  const std::array names{std::string("unknown")};
  CHECK_THROWS_MATCHES(link({}, names), InternalError, mentions("unknown"));
  CHECK_THROWS_AS(link(std::array{std::string("not an object")}, names), InternalError);
  CHECK(call(link_function(adding(2)), 1) == 3);
}

TEST_CASE("Each compile and each link is counted") {
  const std::int64_t before = llvm_call_count();
  const std::array objects{compile_function("f", adding(1))};
  CHECK(llvm_call_count() == before + 1);
  link(objects, {});
  CHECK(llvm_call_count() == before + 2);
}

}  // namespace
}  // namespace tenon::jit
