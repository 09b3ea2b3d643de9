#pragma once

// The few operations on files that std::filesystem lacks. Each reports a failure in errno.

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>
#include <system_error>

#include <protovq/check_compiler.hpp>

#ifdef _WIN32
#include <io.h>
#else
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#endif
#ifdef __linux__
#include <sys/xattr.h>
#endif

namespace protovq::detail {

struct FileCloser {
  void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
};
using File = std::unique_ptr<std::FILE, FileCloser>;

enum class Open { new_file, new_private, append, overwrite };

#ifdef _WIN32

inline bool is_descriptor(const std::filesystem::path& /*path*/) { return false; }

inline File open_to_write(const std::filesystem::path& path, Open mode) {
  // Not every C runtime on Windows knows the mode "x".
  if ((mode == Open::new_file || mode == Open::new_private) && std::filesystem::exists(path)) {
    errno = EEXIST;
    return nullptr;
  }
  return File(_wfopen(path.c_str(), L"wb"));
}

inline bool may_write(const std::filesystem::path& path) { return _waccess(path.c_str(), 2) == 0; }
inline bool copy_access(const std::filesystem::path& /*from*/, const File& /*to*/) { return true; }
inline bool flush_to_disk(const File& file) { return _commit(_fileno(file.get())) == 0; }
inline bool flush_folder(const std::filesystem::path& /*folder*/) { return true; }

#else

/// Whether an absolute path names a process's open descriptor, as /dev/fd/1 and /proc/1/fd/1 do.
inline bool is_descriptor(const std::filesystem::path& path) {
  std::error_code missing;
  const std::string folder = std::filesystem::canonical(path.parent_path(), missing);
  return folder == "/dev/fd" || (folder.starts_with("/proc/") && folder.ends_with("/fd"));
}

inline File open_to_write(const std::filesystem::path& path, Open mode) {
  int descriptor = -1;
  if (std::error_code missing; std::filesystem::equivalent(path.parent_path(), "/dev/fd", missing) && exists(path)) {
    // Opened anew, it would have a position of its own, and later output would overwrite this.
    static_cast<void>(std::fflush(stdout));
    descriptor = fcntl(std::stoi(path.filename()), F_DUPFD_CLOEXEC, 0);
  } else {
    const int flags = mode == Open::append ? O_APPEND : mode == Open::overwrite ? O_TRUNC : O_CREAT | O_EXCL;
    descriptor = open(path.c_str(), O_WRONLY | O_CLOEXEC | flags, mode == Open::new_private ? 0600 : 0666);
  }
  if (descriptor < 0) return nullptr;
  File file(fdopen(descriptor, "wb"));
  if (!file) close(descriptor);
  return file;
}

inline bool may_write(const std::filesystem::path& path) {
  return faccessat(AT_FDCWD, path.c_str(), W_OK, AT_EACCESS) == 0;
}

/// Gives a private file the owner, group and permissions of another. Returns false if this process may not.
inline bool copy_access(const std::filesystem::path& from, const File& to) {
  const int descriptor = fileno(to.get());
  struct stat old{};
  struct stat own{};
  if (stat(from.c_str(), &old) != 0 || fstat(descriptor, &own) != 0) return false;
  const bool same_owner = own.st_uid == old.st_uid && own.st_gid == old.st_gid;
  if (!same_owner && fchown(descriptor, old.st_uid, old.st_gid) != 0) return false;
#ifdef __linux__
  // With an access control list, the group's bits are the most that anyone in the list gets.
  const char* name = "system.posix_acl_access";
  std::string list(1 << 16, '\0');
  const ssize_t size = getxattr(from.c_str(), name, list.data(), list.size());
  if (size < 0) fremovexattr(descriptor, name);  // the folder's default
  if (size >= 0 && fsetxattr(descriptor, name, list.data(), static_cast<std::size_t>(size), 0) != 0) return false;
#endif
  return own.st_mode == old.st_mode || fchmod(descriptor, old.st_mode & 07777U) == 0;
}

inline bool flush_to_disk(const File& file) { return fsync(fileno(file.get())) == 0; }

/// Makes a renaming last. A folder that may not be read, or whose file system has no such call, is left as it is.
inline bool flush_folder(const std::filesystem::path& folder) {
  const File opened(std::fopen(folder.c_str(), "re"));
  return !opened || flush_to_disk(opened) || errno == EINVAL;
}

#endif

}  // namespace protovq::detail
