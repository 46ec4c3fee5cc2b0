#pragma once

#include <stop_token>

#include <tenon/runtime/threads.hpp>

#include "loaded_program.hpp"
#include "workspace.hpp"

namespace tenon::runtime {

/// What all the frames of one Context share.
struct Environment {
  Environment(const LoadedProgram& loaded, Workspace memory)
      : program(&loaded),
        workspace(memory),
        threads(loaded.executable.threads, loaded.linkage.arena,
                loaded.executable.flushes_subnormals) {}

  void check_stop() const {
    if (stop.stop_requested()) throw Cancelled();
  }

  std::stop_token stop;  ///< Of the current run.
  const LoadedProgram* program;
  Workspace workspace;
  Threads threads;
};

}  // namespace tenon::runtime
