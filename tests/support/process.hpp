// A folder that is removed afterwards, and a child process for what cannot be undone.
#pragma once

#include <cstdio>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <random>
#include <string>

#ifdef __unix__
#include <grp.h>
#include <sys/wait.h>
#include <unistd.h>
#endif

namespace test {

struct Folder {
  std::filesystem::path path;

  explicit Folder(const std::string& name)
      : path(std::filesystem::temp_directory_path() / (name + std::to_string(std::random_device()()))) {
    std::filesystem::create_directory(path);
  }
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder() { std::filesystem::remove_all(path); }

  std::ptrdiff_t files() const { return std::distance(std::filesystem::directory_iterator(path), {}); }

  /// Makes a file, and the folders on the way to it.
  std::filesystem::path write(const std::string& name, const std::string& text) const {
    std::filesystem::create_directories((path / name).parent_path());
    std::ofstream(path / name) << text;
    return path / name;
  }
};

#ifdef __unix__

/// Whether `check` returns true in a child process, and neither throws nor is killed.
template <class Check>
bool holds_in_child(const Check& check) {
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child == 0) {
    alarm(120);
    try {
      _exit(check() ? 0 : 1);
    } catch (...) {
      _exit(2);
    }
  }
  int status = -1;
  return waitpid(child, &status, 0) == child && status == 0;
}

inline constexpr uid_t nobody = 65534;

/// Gives up root's rights, if the process has them.
inline bool become_ordinary_user() {
  return geteuid() != 0 || (setgroups(0, nullptr) == 0 && setgid(nobody) == 0 && setuid(nobody) == 0);
}

#endif

}  // namespace test
