// Saving to a path harms nothing that is there.
#ifdef __linux__

#include <csignal>
#include <sstream>
#include <vector>

#include <sys/resource.h>
#include <sys/syscall.h>

#include <protovq/io/output.hpp>

#include "support/catch.hpp"
#include "support/process.hpp"

namespace output_test {

namespace fs = std::filesystem;
using protovq::detail::replace_file;

std::vector<struct stat> flushed;  // what fsync was called on

}  // namespace output_test

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): the system's name is reserved
extern "C" int fsync(int descriptor) {
  fstat(descriptor, &output_test::flushed.emplace_back());
  return static_cast<int>(syscall(SYS_fsync, descriptor));
}

namespace output_test {

std::string content_of(const fs::path& path) { return (std::ostringstream() << std::ifstream(path).rdbuf()).str(); }

struct stat status_of(const fs::path& path) {
  struct stat status{};
  stat(path.c_str(), &status);
  return status;
}

bool fails_with(std::errc cause, const fs::path& path, const std::string& bytes) {
  try {
    replace_file(path, bytes);
  } catch (const fs::filesystem_error& error) {
    return error.code() == cause;
  }
  return false;
}

TEST_CASE("saving follows a link, keeps the permissions, and flushes the file and then its folder") {
  const test::Folder folder("output_test_link");
  const fs::path file = folder.write(std::string(255, 'n'), "old");
  chmod(file.c_str(), 0640);
  fs::create_symlink(file.filename(), folder.path / "latest");
  flushed.clear();
  replace_file(folder.path / "latest", "new");
  CHECK(content_of(file) == "new");
  CHECK((status_of(file).st_mode & 0777U) == 0640);
  CHECK(folder.files() == 2);
  REQUIRE(flushed.size() == 2);
  CHECK(flushed[0].st_ino == status_of(file).st_ino);
  CHECK(flushed[1].st_ino == status_of(folder.path).st_ino);
}

TEST_CASE("a draft is private while it is written") {
  const test::Folder folder("output_test_draft");
  const fs::path file = folder.write("book", "old");
  CHECK(!test::holds_in_child([&] {  // ends in the middle of the draft
    const rlimit four_bytes{4, 4};
    const rlimit no_core{0, 0};
    umask(0);
    setrlimit(RLIMIT_CORE, &no_core);
    setrlimit(RLIMIT_FSIZE, &four_bytes);
    replace_file(file, "a secret");
    return true;
  }));
  CHECK((status_of(folder.path / ".protovq0.tmp").st_mode & 0777U) == 0600);
  replace_file(file, "new");
  CHECK(content_of(file) == "new");
}

TEST_CASE("a file keeps its owner, and one that may not be written is refused") {
  const test::Folder folder("output_test_owner");
  const fs::path file = folder.write("book", "old");
  SKIP_IF(geteuid() != 0 || chown(file.c_str(), 1234, 4321) != 0, "only root can give files away");
  chmod(folder.path.c_str(), 0777);
  chmod(file.c_str(), 0600);
  replace_file(file, "by root");
  CHECK(test::holds_in_child(
      [&] { return test::become_ordinary_user() && fails_with(std::errc::permission_denied, file, "refused"); }));
  CHECK(content_of(file) == "by root");

  chmod(file.c_str(), 0666);
  CHECK(test::holds_in_child([&] { return test::become_ordinary_user() && (replace_file(file, "mine"), true); }));
  CHECK(content_of(file) == "mine");
  CHECK((status_of(file).st_uid == 1234 && status_of(file).st_gid == 4321 && folder.files() == 1));
}

TEST_CASE("a file keeps its access control list, and does not gain its folder's") {
  const test::Folder folder("output_test_list");
  const fs::path listed = folder.write("listed", "old");
  const fs::path plain = folder.write("plain", "old");
  // Version 2; the owner may write, user 1234 may read, and nobody else may.
  const std::string list(
      "\2\0\0\0\1\0\6\0\377\377\377\377\2\0\4\0\322\4\0\0\4\0\0\0\377\377\377\377"
      "\20\0\4\0\377\377\377\377\40\0\0\0\377\377\377\377",
      44);
  const char* name = "system.posix_acl_access";
  SKIP_IF(setxattr(listed.c_str(), name, list.data(), list.size(), 0) != 0, "the file system has no such lists");
  replace_file(listed, "new");
  CHECK(getxattr(listed.c_str(), name, nullptr, 0) == 44);
  REQUIRE(setxattr(folder.path.c_str(), "system.posix_acl_default", list.data(), list.size(), 0) == 0);
  replace_file(plain, "new");
  CHECK(getxattr(plain.c_str(), name, nullptr, 0) < 0);
}

TEST_CASE("saving leaves a write-protected file alone") {
  const test::Folder folder("output_test_protected");
  const fs::path file = folder.write("book", "old");
  fs::permissions(file, fs::perms::owner_read);
  CHECK(fails_with(std::errc::permission_denied, file, "new"));
  CHECK(content_of(file) == "old");
}

TEST_CASE("saving to the standard output adds to the log that it goes to") {
  const test::Folder folder("output_test_log");
  for (const int mode : {O_APPEND, O_TRUNC}) {
    const fs::path log = folder.write("log", "old ");
    CHECK(test::holds_in_child([&] {
      dup2(open(log.c_str(), O_WRONLY | mode), STDOUT_FILENO);
      std::fputs("before ", stdout);
      for (const char* name : {"/dev/stdout", "/dev/fd/1", "/proc/self/fd/1"}) replace_file(name, "model ");
      return std::fputs("after", stdout) >= 0 && std::fflush(stdout) == 0;
    }));
    CHECK(content_of(log) == std::string(mode == O_APPEND ? "old " : "") + "before model model model after");
  }
}

TEST_CASE("a save that fails half way leaves the earlier file intact") {
  const test::Folder folder("output_test_full");
  const fs::path file = folder.write("book", "old");
  CHECK(test::holds_in_child([&] {
    const rlimit nearly_full{4000, 4000};
    std::signal(SIGXFSZ, SIG_IGN);
    return setrlimit(RLIMIT_FSIZE, &nearly_full) == 0 &&
           fails_with(std::errc::file_too_large, file, std::string(9000, 'x'));
  }));
  CHECK(content_of(file) == "old");
  CHECK(folder.files() == 1);
}

}  // namespace output_test

#endif
