#include "process.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

namespace tenon::test {

Process::Process(const Words& command) {
  std::vector<const char*> words;
  for (const std::string& word : command) words.push_back(word.c_str());
  words.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  const auto redirect = [&](int stream, const std::string& path) {
    posix_spawn_file_actions_addopen(&actions, stream, path.c_str(), O_WRONLY | O_CREAT, 0600);
  };
  redirect(STDOUT_FILENO, folder_ / "output");
  redirect(STDERR_FILENO, folder_ / "errors");
  const int error =
      posix_spawn(&id_, words[0], &actions, nullptr, const_cast<char**>(words.data()), environ);
  posix_spawn_file_actions_destroy(&actions);
  REQUIRE(error == 0);
}

Outcome Process::finish() const {
  int status = 0;
  REQUIRE(waitpid(id_, &status, 0) == id_);
  REQUIRE(WIFEXITED(status));
  return {WEXITSTATUS(status), folder_.read("output"), folder_.read("errors")};
}

Outcome run_tenon(Words arguments) {
  arguments.insert(arguments.begin(), TENON_COMMAND);
  return Process(arguments).finish();
}

std::string write_model(const Folder& folder, std::string_view graph) {
  return folder.write("model.onnxtxt",
                      fmt::format("<ir_version: 10, opset_import: [\"\" : 20]> model {}", graph));
}

std::string input_flag(const Folder& folder, const std::string& name, const Tensor& tensor) {
  static int files = 0;
  const std::string path = folder / fmt::format("input_{}.npy", ++files);
  save_npy(path, tensor);
  return fmt::format("--input={}={}", name, path);
}

}  // namespace tenon::test
