#include "process.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

namespace tenon::test {

Outcome run_tenon(const Words& arguments) {
  std::vector<const char*> words{TENON_COMMAND};
  for (const std::string& argument : arguments) words.push_back(argument.c_str());
  words.push_back(nullptr);

  const Folder folder;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  const auto redirect = [&](int stream, const std::string& path) {
    posix_spawn_file_actions_addopen(&actions, stream, path.c_str(), O_WRONLY | O_CREAT, 0600);
  };
  redirect(STDOUT_FILENO, folder / "output");
  redirect(STDERR_FILENO, folder / "errors");
  pid_t process = 0;
  const int error =
      posix_spawn(&process, words[0], &actions, nullptr, const_cast<char**>(words.data()), environ);
  posix_spawn_file_actions_destroy(&actions);
  REQUIRE(error == 0);

  int status = 0;
  REQUIRE(waitpid(process, &status, 0) == process);
  REQUIRE(WIFEXITED(status));
  return {WEXITSTATUS(status), folder.read("output"), folder.read("errors")};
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
