#pragma once

// Output that either arrives whole or throws. Readers of a file see the old content or the new, never a part.

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <ostream>
#include <string>
#include <string_view>
#include <system_error>

#include <protovq/io/files.hpp>

namespace protovq::detail {

inline void write_stream(std::ostream& out, std::string_view bytes) {
  if (!out.write(bytes.data(), static_cast<std::streamsize>(bytes.size())).flush()) {
    throw std::ios_base::failure("protovq: cannot write to the stream");
  }
}

/// Throws the error in `errno` unless writing to `path` went well.
inline void check_write(bool done, const std::filesystem::path& path) {
  if (done) return;
  const std::error_code code(errno, std::generic_category());
  throw std::filesystem::filesystem_error("protovq: cannot write", path, code);
}

inline bool write_all(const File& file, std::string_view bytes) {
  return file && std::fwrite(bytes.data(), 1, bytes.size(), file.get()) == bytes.size() && std::fflush(file.get()) == 0;
}

/// A new file in a folder, which is removed unless it has been renamed.
struct Draft {
  std::filesystem::path path;
  File file;

  Draft(const std::filesystem::path& folder, Open mode) {
    for (int attempt = 0; attempt == 0 || (!file && errno == EEXIST); ++attempt) {
      path = folder / (".protovq" + std::to_string(attempt) + ".tmp");
      file = open_to_write(path, mode);
    }
    if (!file) path.clear();
  }
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;

  ~Draft() {
    file.reset();
    std::error_code ignored;
    std::filesystem::remove(path, ignored);
  }

  void rename_to(const std::filesystem::path& target) {
    file.reset();
    std::filesystem::rename(path, target);
    path.clear();
  }
};

/// Writes `bytes` to a new file beside `path` and renames it over `path`. A link is followed, and the owner and
/// permissions are kept. A device, a pipe or an open descriptor cannot be replaced, and is added to.
inline void replace_file(const std::filesystem::path& path, std::string_view bytes) {
  namespace fs = std::filesystem;
  const fs::file_status old = fs::status(path);
  fs::path target = fs::absolute(path);
  while (!is_descriptor(target) && fs::is_symlink(target)) target = target.parent_path() / fs::read_symlink(target);
  if (is_descriptor(target) || (fs::exists(old) && !fs::is_regular_file(old))) {
    return check_write(write_all(open_to_write(target, Open::append), bytes), path);
  }

  // Renaming would get round a file's write protection.
  if (fs::exists(old)) {
    errno = EACCES;
    const fs::perms writable = fs::perms::owner_write | fs::perms::group_write | fs::perms::others_write;
    check_write((old.permissions() & writable) != fs::perms::none && may_write(target), path);
  }
  {
    Draft draft(target.parent_path(), fs::exists(old) ? Open::new_private : Open::new_file);
    check_write(write_all(draft.file, bytes), path);
    const bool can_stand_in = !fs::exists(old) || copy_access(target, draft.file);
    check_write(flush_to_disk(draft.file), path);
    if (can_stand_in) {
      draft.rename_to(target);
      return check_write(flush_folder(target.parent_path()), path);
    }
  }
  // Only root can give a draft to another owner, so such a file is overwritten. The draft has shown that there is room.
  const File file = open_to_write(target, Open::overwrite);
  check_write(write_all(file, bytes) && flush_to_disk(file), path);
}

}  // namespace protovq::detail
