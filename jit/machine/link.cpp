#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <utility>

#include <llvm/ExecutionEngine/Orc/LLJIT.h>
#include <llvm/Support/Error.h>
#include <llvm/Support/MemoryBuffer.h>

#include <tenon/error.hpp>
#include <tenon/machine/object_code.hpp>

#include "enter_llvm.hpp"

namespace tenon::jit {
namespace {

/// One LLJIT serves the process, since it costs more to make than a small program does to link.
/// Each program has a library of its own in it, so that names cannot clash.
class Linker : public std::enable_shared_from_this<Linker> {
 public:
  Linker() {
    // Generated code has no constructors or exceptions, and so needs no platform support.
    jit_ =
        take(llvm::orc::LLJITBuilder().setPlatformSetUp(llvm::orc::setUpInactivePlatform).create());
    // ORC reports the cause of a failed look-up here, by default to the standard error stream.
    jit_->getExecutionSession().setErrorReporter(
        [this](llvm::Error error) { causes_ += llvm::toString(std::move(error)) + "; "; });
  }

  LinkedCode link(std::span<const std::string> objects, std::span<const std::string> names) {
    LinkedCode code;  // Outlives the lock, which its owner takes when an error frees it.
    const std::scoped_lock lock(mutex_);
    llvm::orc::JITDylib& library = take(jit_->createJITDylib(std::to_string(++library_count_)));
    code.owner = {&library, [self = shared_from_this()](auto* dead) { self->remove(*dead); }};
    for (const std::string& object : objects) {
      check(jit_->addObjectFile(library, llvm::MemoryBuffer::getMemBufferCopy(object)));
    }
    for (const std::string& name : names) {
      code.functions.push_back(take(jit_->lookup(library, name)).toPtr<void*>());
    }
    return code;
  }

 private:
  void remove(llvm::orc::JITDylib& library) {
    const std::scoped_lock lock(mutex_);
    llvm::orc::ExecutionSession& session = jit_->getExecutionSession();
    // A failure here can only leak the code, and a destructor has nobody to tell.
    llvm::consumeError(session.removeJITDylib(library));
    session.getSymbolStringPool()->clearDeadEntries();
  }

  void check(llvm::Error error) {
    if (!error) return;
    throw InternalError("cannot link generated code: " + std::exchange(causes_, {}) +
                        llvm::toString(std::move(error)));
  }

  template <class T>
  T take(llvm::Expected<T> expected) {
    check(expected.takeError());
    return std::forward<T>(*expected);
  }

  std::mutex mutex_;
  std::int64_t library_count_ = 0;
  std::string causes_;
  std::unique_ptr<llvm::orc::LLJIT> jit_;
};

}  // namespace

LinkedCode link(std::span<const std::string> objects, std::span<const std::string> names) {
  machine::enter_llvm();
  // Shared with every owner, so that code held by a static object may outlive this variable.
  static const auto linker = std::make_shared<Linker>();
  return linker->link(objects, names);
}

}  // namespace tenon::jit
