#pragma once

#include <cstdio>
#include <filesystem>
#include <string>
#include <string_view>

namespace evact {

namespace fs = std::filesystem;

/// A whole file, mapped read-only.
class MappedFile {
 public:
  explicit MappedFile(const fs::path& path);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  std::string_view bytes() const { return {static_cast<const char*>(address_), size_}; }

  /// Lets the pages of a part of bytes() go, so that they no longer count as memory in use.
  static void let_go(std::string_view part);

 private:
  void* address_ = nullptr;
  size_t size_ = 0;
};

/// The text of a UTF-8 file or pipe, without a byte-order mark.
std::string read_text(const fs::path& path);

/// Writes beside `path` and renames on commit(), so that a failure or a kill leaves the old file whole.
class AtomicFile {
 public:
  explicit AtomicFile(fs::path path);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();

  void write(std::string_view bytes);
  /// For a library that opens the file itself, in place of write().
  const fs::path& partial_path() const { return partial_; }
  void commit();

  /// Deletes what killed processes left of `path`. No other process may be writing it.
  static void remove_leftovers(const fs::path& path);

 private:
  [[noreturn]] void fail() const;

  fs::path path_;
  fs::path partial_;
  std::FILE* file_ = nullptr;
};

void write_file(const fs::path& path, std::string_view bytes);

/// Throws if `path` exists and the user has not asked to replace it.
void check_replaceable(const fs::path& path, bool overwrite);

/// Creates a folder and keeps other evact processes out of it while this object lives.
class FolderLock {
 public:
  explicit FolderLock(const fs::path& folder);
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;
  ~FolderLock();

 private:
  int descriptor_ = -1;
};

}  // namespace evact
