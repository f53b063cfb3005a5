#include "pth.h"

#include <functional>
#include <memory>

#include <zip.h>

#include "pickle.h"

namespace evact {
namespace {

using enum PickleObject::Kind;

constexpr std::string_view zip_magic = "PK\3\4";
// A pickled integer. What stands before it depends on the pickle's protocol.
constexpr std::string_view legacy_magic = "\x8A\x0A\x6C\xFC\x9C\x46\xF9\x20\x6A\xA8\x50\x19";
// Tied weights and compression make tensors larger than their file, but not by this much.
constexpr size_t max_growth = 16;

/// A persistent id is ("storage", type, key, device, element count, ...).
struct StorageId {
  explicit StorageId(const PickleObject& id)
      : type(element_type(id.at(1, global).text)), key(id.at(2, string).text) {}
  ElementType type;
  std::string key;
};

using StorageLookup = std::function<std::string_view(const std::string& key)>;

Shape integers(const PickleObject& tuple) {
  Shape values;
  for (size_t i = 0; i < tuple.items.size(); ++i) values.push_back(tuple.at(i, integer).number);
  return values;
}

const PickleObject& find_state_dict(const Pickle& pickle) {
  const PickleObject& root = pickle.root();
  if (root.kind != dictionary) throw Error("it holds a whole Python object and not a state dict");
  for (const std::string_view name : {"state_dict", "model_state_dict", "model"}) {
    for (size_t i = 0; i + 1 < root.items.size(); i += 2) {
      if (root.items[i]->text == name && root.items[i + 1]->kind == dictionary) return *root.items[i + 1];
    }
  }
  return root;
}

Weights rebuild_tensors(const Pickle& pickle, const StorageLookup& storage, size_t file_size) {
  const PickleObject& entries = find_state_dict(pickle);
  Weights weights;
  size_t elements = 0;
  for (size_t i = 0; i + 1 < entries.items.size(); i += 2) {
    const PickleObject* value = entries.items[i + 1];
    if (value->text == "torch._utils._rebuild_parameter") value = &value->at(0, call);
    if (value->text != "torch._utils._rebuild_tensor_v2") continue;
    // The arguments are (storage, offset, sizes, strides, ...).
    const StorageId id(value->at(0, persistent));
    const Shape shape = integers(value->at(2, sequence));
    elements += element_count(shape);
    if (elements > max_growth * file_size) throw Error("its tensors are far larger than the file");
    weights[entries.at(i, string).text] = gather(
        storage(id.key), id.type, shape, integers(value->at(3, sequence)), value->at(1, integer).number);
  }
  if (weights.empty()) throw Error("it holds no tensors, neither at its top level nor under 'state_dict'");
  return weights;
}

Weights parse_zip(std::string_view file) {
  zip_source_t* source = zip_source_buffer_create(file.data(), file.size(), 0, nullptr);
  const std::unique_ptr<zip_t, decltype(&zip_discard)> archive(
      zip_open_from_source(source, ZIP_RDONLY, nullptr), zip_discard);
  if (!archive) {
    zip_source_free(source);
    throw Error("its zip directory is missing or damaged");
  }
  const char* pickle_name =
      zip_get_name(archive.get(), zip_name_locate(archive.get(), "data.pkl", ZIP_FL_NODIR), 0);
  if (pickle_name == nullptr) throw Error("it is a zip file without data.pkl");
  const std::string_view pickle_path = pickle_name;
  const std::string folder(pickle_path.substr(0, pickle_path.rfind('/') + 1));

  std::string content;
  const auto read = [&](const std::string& name) -> std::string_view {
    zip_stat_t entry;
    if (zip_stat(archive.get(), (folder + name).c_str(), 0, &entry) != 0)
      throw Error("it lacks the entry {}", name);
    if (entry.size > max_growth * file.size()) throw Error("its entry {} is far larger than the file", name);
    const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> opened(
        zip_fopen_index(archive.get(), entry.index, 0), zip_fclose);
    // libzip checks the CRC only when a read passes the end, hence the extra byte.
    content.resize(entry.size + 1);
    if (!opened || zip_fread(opened.get(), content.data(), entry.size) != static_cast<int64_t>(entry.size) ||
        zip_fread(opened.get(), &content.back(), 1) != 0) {
      throw Error("its entry {} is damaged", name);
    }
    return {content.data(), entry.size};
  };
  ByteReader bytes(read("data.pkl"));
  const Pickle object(bytes);
  return rebuild_tensors(object, [&](const std::string& key) { return read("data/" + key); }, file.size());
}

Weights parse_legacy(std::string_view file) {
  ByteReader bytes(file);
  for (int skipped = 0; skipped < 3; ++skipped) const Pickle magic_version_or_system(bytes);
  const Pickle object(bytes);
  const Pickle keys(bytes);

  // Lengths count elements, so even the optimiser's storages need their types to be stepped over.
  std::map<std::string, size_t> element_sizes;
  for (const PickleObject& each : object.objects()) {
    if (each.kind != persistent || each.at(0, string).text != "storage") continue;
    const StorageId id(each);
    element_sizes[id.key] = id.type.size;
  }
  std::map<std::string, std::string_view> storages;
  for (const PickleObject* key : keys.root().items) {
    const auto count = std::min<uint64_t>(bytes.number<uint64_t>(), file.size());
    storages[key->text] = bytes.take(count * element_sizes[key->text]);
  }
  return rebuild_tensors(object, [&](const std::string& key) { return storages[key]; }, file.size());
}

}  // namespace

bool is_pth(std::string_view file) {
  return file.starts_with(zip_magic) ||
         (file.starts_with('\x80') && file.substr(0, 32).find(legacy_magic) != std::string_view::npos);
}

Weights parse_pth(std::string_view file) {
  return file.starts_with(zip_magic) ? parse_zip(file) : parse_legacy(file);
}

}  // namespace evact
