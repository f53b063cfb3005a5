#include "evact/core/files.h"

#include <array>
#include <cerrno>
#include <fstream>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

#include "evact/core/error.h"

namespace evact {
namespace {

constexpr size_t max_text_bytes = size_t{1} << 30;

std::string last_error() { return std::generic_category().message(errno); }

void make_folder(const fs::path& folder) {
  std::error_code error;
  if (!folder.empty()) fs::create_directories(folder, error);
  if (error) throw Error("{}: cannot create the folder: {}", folder.string(), error.message());
}

}  // namespace

MappedFile::MappedFile(const fs::path& path) {
  std::error_code error;
  size_ = fs::file_size(path, error);
  if (error) throw Error("{}: {}", path.string(), error.message());
  if (size_ == 0) return;
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) throw Error("{}: {}", path.string(), last_error());
  address_ = mmap(nullptr, size_, PROT_READ, MAP_PRIVATE, descriptor, 0);
  close(descriptor);
  if (address_ == MAP_FAILED) throw Error("{}: {}", path.string(), last_error());
}

MappedFile::~MappedFile() {
  if (address_ != nullptr) munmap(address_, size_);
}

void MappedFile::let_go(std::string_view part) {
  const size_t into_page = reinterpret_cast<uintptr_t>(part.data()) % sysconf(_SC_PAGESIZE);
  madvise(const_cast<char*>(part.data()) - into_page, into_page + part.size(), MADV_DONTNEED);
}

std::string read_text(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  std::string text;
  std::array<char, 1 << 16> block{};
  while (file.read(block.data(), block.size()).gcount() > 0) {
    const std::string_view part(block.data(), file.gcount());
    if (part.find('\0') != std::string_view::npos) {
      throw Error("{}: not UTF-8 text; if it is UTF-16 or a spreadsheet, save it as UTF-8", path.string());
    }
    text += part;
    if (text.size() > max_text_bytes)
      throw Error("{}: larger than the limit of 1 GiB for text", path.string());
  }
  if (!file.eof()) throw Error("{}: {}", path.string(), last_error());
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  return text;
}

AtomicFile::AtomicFile(fs::path path)
    : path_(std::move(path)), partial_(path_.string() + "." + std::to_string(getpid()) + ".partial") {
  make_folder(path_.parent_path());
  file_ = std::fopen(partial_.c_str(), "wbe");
  if (file_ == nullptr) fail();
}

AtomicFile::~AtomicFile() {
  if (file_ != nullptr) std::fclose(file_);
  unlink(partial_.c_str());
}

void AtomicFile::write(std::string_view bytes) {
  if (std::fwrite(bytes.data(), 1, bytes.size(), file_) != bytes.size()) fail();
}

void AtomicFile::commit() {
  if (std::fflush(file_) != 0 || fsync(fileno(file_)) != 0) fail();
  if (std::rename(partial_.c_str(), path_.c_str()) != 0) fail();
}

void AtomicFile::remove_leftovers(const fs::path& path) {
  for (const fs::directory_entry& item : fs::directory_iterator(path.parent_path())) {
    const fs::path& entry = item.path();
    if (entry.extension() == ".partial" && entry.stem().stem() == path.filename()) fs::remove(entry);
  }
}

void AtomicFile::fail() const { throw Error("{}: cannot write: {}", path_.string(), last_error()); }

void write_file(const fs::path& path, std::string_view bytes) {
  AtomicFile file(path);
  file.write(bytes);
  file.commit();
}

void check_replaceable(const fs::path& path, bool overwrite) {
  if (!overwrite && fs::exists(path)) {
    throw Error("{} exists; choose another name, or add --overwrite to replace it", path.string());
  }
}

FolderLock::FolderLock(const fs::path& folder) {
  make_folder(folder);
  if (access(folder.c_str(), W_OK) != 0) throw Error("{}: cannot write: {}", folder.string(), last_error());
  descriptor_ = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  // Any other failure means a file system without locks, which is no reason to refuse the work.
  if (flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    close(descriptor_);
    throw Error("{} is in use by another evact process; wait for it, or choose another folder",
                folder.string());
  }
}

FolderLock::~FolderLock() { close(descriptor_); }

}  // namespace evact
