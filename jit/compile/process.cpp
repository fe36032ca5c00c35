#include "jit/compile/process.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <sstream>
#include <system_error>

#include "kernels/environment.h"

namespace brazen::jit {
namespace {

namespace fs = std::filesystem;

bool is_program(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored) && access(path.c_str(), X_OK) == 0;
}

// Returns 0 or an errno value.
int spawn(pid_t& process, const std::vector<char*>& arguments, const fs::path& log) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log.c_str(),
                                   O_WRONLY | O_CREAT | O_TRUNC, S_IRUSR | S_IWUSR);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  const int error =
      posix_spawn(&process, arguments.front(), &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

}  // namespace

std::optional<fs::path> find_program(const std::string& name) {
  if (name.contains('/')) {
    return is_program(name) ? std::optional(fs::absolute(name)) : std::nullopt;
  }
  const std::string search_path = environment_variable("PATH");
  std::istringstream folders(search_path.empty() ? "/usr/bin:/bin" : search_path);
  for (std::string folder; std::getline(folders, folder, ':');) {
    const fs::path candidate = fs::path(folder) / name;
    if (!folder.empty() && is_program(candidate)) return fs::absolute(candidate);
  }
  return std::nullopt;
}

std::optional<std::string> run_program(std::vector<std::string> arguments, const fs::path& log) {
  std::vector<char*> pointers;
  pointers.reserve(arguments.size() + 1);
  for (std::string& argument : arguments) pointers.push_back(argument.data());
  pointers.push_back(nullptr);

  pid_t process = 0;
  if (const int error = spawn(process, pointers, log); error != 0) {
    return fmt::format("could not be started: {}", std::generic_category().message(error));
  }
  int status = 0;
  while (waitpid(process, &status, 0) < 0) {
    // The application ignores SIGCHLD or reaps children itself. The program has ended, and only
    // what it wrote can tell how.
    if (errno != EINTR) return std::nullopt;
  }
  if (WIFSIGNALED(status)) return fmt::format("was killed by signal {}", WTERMSIG(status));
  if (WEXITSTATUS(status) != 0) return fmt::format("exited with status {}", WEXITSTATUS(status));
  return std::nullopt;
}

}  // namespace brazen::jit
