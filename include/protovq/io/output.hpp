#pragma once

// Output that either arrives whole or throws. Readers of a file see the old content or the new, never a part.

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <ostream>
#include <string>
#include <string_view>
#include <system_error>

#ifdef _WIN32
#include <io.h>
#else
#include <unistd.h>
#endif

namespace protovq::detail {

inline void write_stream(std::ostream& out, std::string_view bytes) {
  if (!out.write(bytes.data(), static_cast<std::streamsize>(bytes.size())).flush()) {
    throw std::ios_base::failure("protovq: cannot write to the stream");
  }
}

struct FileCloser {
  void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
};
using File = std::unique_ptr<std::FILE, FileCloser>;

#ifdef _WIN32
inline File open_to_write(const std::filesystem::path& path, bool must_be_new) {
  // Not every C runtime on Windows knows the mode "x".
  if (must_be_new && std::filesystem::exists(path)) {
    errno = EEXIST;
    return nullptr;
  }
  return File(_wfopen(path.c_str(), L"wb"));
}
inline bool flush_to_disk(std::FILE* file) { return _commit(_fileno(file)) == 0; }
#else
inline File open_to_write(const std::filesystem::path& path, bool must_be_new) {
  return File(std::fopen(path.c_str(), must_be_new ? "wbx" : "wb"));
}
inline bool flush_to_disk(std::FILE* file) { return fsync(fileno(file)) == 0; }
#endif

/// Throws the error in `errno`.
[[noreturn]] inline void throw_write_error(const std::filesystem::path& path) {
  const std::error_code code(errno, std::generic_category());
  throw std::filesystem::filesystem_error("protovq: cannot write", path, code);
}

inline bool write_all(std::FILE* file, std::string_view bytes) {
  return std::fwrite(bytes.data(), 1, bytes.size(), file) == bytes.size() && std::fflush(file) == 0;
}

/// Writes `bytes` to a new file beside `path` and renames it over `path`. A link is followed, permissions are kept,
/// and a device or pipe, which cannot be replaced, is written directly.
inline void replace_file(const std::filesystem::path& path, std::string_view bytes) {
  namespace fs = std::filesystem;
  const fs::file_status old = fs::status(path);
  if (fs::exists(old) && !fs::is_regular_file(old)) {
    const File file = open_to_write(path, false);
    if (!file || !write_all(file.get(), bytes)) throw_write_error(path);
    return;
  }

  // Renaming would get round a file's write protection.
  if (fs::exists(old) && (old.permissions() & fs::perms::owner_write) == fs::perms::none) {
    errno = EACCES;
    throw_write_error(path);
  }

  fs::path target = path;
  while (fs::is_symlink(target)) target = target.parent_path() / fs::read_symlink(target);
  fs::path draft;
  File file;
  for (int attempt = 0; !file; ++attempt) {
    draft = target;
    draft += ".tmp" + std::to_string(attempt);
    file = open_to_write(draft, true);
    if (!file && errno != EEXIST) throw_write_error(path);
  }
  try {
    std::error_code ignored;  // some file systems have no permissions
    if (fs::exists(old)) fs::permissions(draft, old.permissions(), ignored);
    if (!write_all(file.get(), bytes) || !flush_to_disk(file.get())) throw_write_error(path);
    file.reset();
    fs::rename(draft, target);
  } catch (...) {
    file.reset();
    std::error_code ignored;
    fs::remove(draft, ignored);
    throw;
  }
}

}  // namespace protovq::detail
