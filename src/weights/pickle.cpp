#include "pickle.h"

#include <unordered_map>

namespace evact {
namespace {

// A ResNet-50 checkpoint with its optimiser needs about 20,000. The limit keeps memory under 1 GB.
constexpr size_t max_cells = 8'000'000;

// The names are those of Python's pickletools.
enum class Opcode : uint8_t {
  mark = '(',
  empty_tuple = ')',
  stop = '.',
  binbytes = 'B',
  short_binbytes = 'C',
  binfloat = 'G',
  binint = 'J',
  binint1 = 'K',
  binint2 = 'M',
  none = 'N',
  binpersid = 'Q',
  reduce = 'R',
  binstring = 'T',
  short_binstring = 'U',
  binunicode = 'X',
  empty_list = ']',
  append = 'a',
  build = 'b',
  global = 'c',
  appends = 'e',
  binget = 'h',
  long_binget = 'j',
  binput = 'q',
  long_binput = 'r',
  setitem = 's',
  tuple = 't',
  setitems = 'u',
  empty_dict = '}',
  proto = 0x80,
  newobj = 0x81,
  tuple1 = 0x85,
  tuple2 = 0x86,
  tuple3 = 0x87,
  newtrue = 0x88,
  newfalse = 0x89,
  long1 = 0x8A,
  short_binunicode = 0x8C,
  empty_set = 0x8F,
  additems = 0x90,
  frozenset = 0x91,
  stack_global = 0x93,
  memoize = 0x94,
  frame = 0x95,
  bytearray8 = 0x96,
};

[[noreturn]] void malformed() { throw Error("its pickle is malformed"); }

class Unpickler {
 public:
  Unpickler(ByteReader& bytes, std::deque<PickleObject>& objects) : bytes_(bytes), objects_(objects) {}

  const PickleObject* run() {
    for (auto code = bytes_.number<Opcode>(); code != Opcode::stop; code = bytes_.number<Opcode>()) {
      spend(1);
      execute(code);
    }
    return top();
  }

 private:
  using Items = std::vector<const PickleObject*>;
  using enum PickleObject::Kind;

  void execute(Opcode code) {
    switch (code) {
      case Opcode::proto: bytes_.take(1); break;
      case Opcode::frame: bytes_.take(8); break;
      case Opcode::mark: marks_.push_back(stack_.size()); break;

      case Opcode::binfloat: bytes_.take(8); [[fallthrough]];
      case Opcode::none:
      case Opcode::empty_set: push({}); break;
      case Opcode::newtrue: push({integer, 1}); break;
      case Opcode::newfalse: push({integer, 0}); break;
      case Opcode::binint: push({integer, bytes_.number<int32_t>()}); break;
      case Opcode::binint1: push({integer, bytes_.number<uint8_t>()}); break;
      case Opcode::binint2: push({integer, bytes_.number<uint16_t>()}); break;
      case Opcode::long1: push_long(bytes_.take(bytes_.number<uint8_t>())); break;
      case Opcode::binunicode:
      case Opcode::binstring:
      case Opcode::binbytes: push_string(bytes_.number<uint32_t>()); break;
      case Opcode::bytearray8: push_string(bytes_.number<uint64_t>()); break;
      case Opcode::short_binunicode:
      case Opcode::short_binstring:
      case Opcode::short_binbytes: push_string(bytes_.number<uint8_t>()); break;

      case Opcode::empty_dict: push({dictionary}); break;
      case Opcode::empty_list:
      case Opcode::empty_tuple: push({sequence}); break;
      case Opcode::frozenset:
      case Opcode::tuple: push({.kind = sequence, .items = pop_to_mark()}); break;
      case Opcode::tuple1: push({.kind = sequence, .items = pop(1)}); break;
      case Opcode::tuple2: push({.kind = sequence, .items = pop(2)}); break;
      case Opcode::tuple3: push({.kind = sequence, .items = pop(3)}); break;
      case Opcode::append: extend(sequence, pop(1)); break;
      case Opcode::appends:
      case Opcode::additems: extend(sequence, pop_to_mark()); break;
      case Opcode::setitem: extend(dictionary, pop(2)); break;
      case Opcode::setitems: extend(dictionary, pop_to_mark()); break;

      case Opcode::binput: memo_[bytes_.number<uint8_t>()] = top(); break;
      case Opcode::long_binput: memo_[bytes_.number<uint32_t>()] = top(); break;
      case Opcode::memoize: memo_.emplace(memo_.size(), top()); break;
      case Opcode::binget: recall(bytes_.number<uint8_t>()); break;
      case Opcode::long_binget: recall(bytes_.number<uint32_t>()); break;

      case Opcode::global: {
        const std::string module = line();
        push({.kind = global, .text = module + "." + line()});
        break;
      }
      case Opcode::stack_global: {
        const Items names = pop(2);
        push({.kind = global, .text = names[0]->text + "." + names[1]->text});
        break;
      }
      case Opcode::reduce:
      case Opcode::newobj: record_call(pop(2)); break;
      case Opcode::build: pop(1); break;
      case Opcode::binpersid: push({.kind = persistent, .items = pop(1).front()->items}); break;
      default: throw Error("its pickle uses the unsupported opcode 0x{:02X}", static_cast<int>(code));
    }
  }

  void spend(size_t cells) {
    spent_ += cells;
    if (spent_ > max_cells) throw Error("its pickle is larger than the limit of {} entries", max_cells);
  }

  void push(PickleObject object) {
    spend(object.items.size() + object.text.size() / 64);
    stack_.push_back(&objects_.emplace_back(std::move(object)));
  }

  void push_string(size_t length) { push({.kind = string, .text = std::string(bytes_.take(length))}); }

  void push_long(std::string_view digits) {
    if (digits.size() > sizeof(int64_t)) return push({});
    int64_t value = !digits.empty() && static_cast<int8_t>(digits.back()) < 0 ? -1 : 0;
    std::memcpy(&value, digits.data(), digits.size());
    push({integer, value});
  }

  void record_call(const Items& callee_and_arguments) {
    const std::string& callee = callee_and_arguments[0]->text;
    if (callee == "collections.OrderedDict") return push({dictionary});
    push({.kind = call, .text = callee, .items = callee_and_arguments[1]->items});
  }

  /// Objects of foreign classes take items too, and drop them.
  void extend(PickleObject::Kind kind, const Items& items) {
    if (top()->kind == kind) top()->items.insert(top()->items.end(), items.begin(), items.end());
  }

  void recall(size_t key) {
    if (!memo_.contains(key)) malformed();
    stack_.push_back(memo_[key]);
  }

  std::string line() {
    const std::string_view text = bytes_.take(bytes_.rest().find('\n'));
    bytes_.take(1);
    return std::string(text);
  }

  PickleObject* top() const {
    if (stack_.empty()) malformed();
    return stack_.back();
  }

  Items pop(size_t count) {
    if (count > stack_.size()) malformed();
    Items items(stack_.end() - static_cast<ptrdiff_t>(count), stack_.end());
    stack_.resize(stack_.size() - count);
    return items;
  }

  Items pop_to_mark() {
    if (marks_.empty()) malformed();
    const size_t count = stack_.size() - marks_.back();
    marks_.pop_back();
    return pop(count);
  }

  ByteReader& bytes_;
  std::deque<PickleObject>& objects_;
  std::vector<PickleObject*> stack_;
  std::vector<size_t> marks_;
  std::unordered_map<size_t, PickleObject*> memo_;
  size_t spent_ = 0;
};

}  // namespace

const PickleObject& PickleObject::at(size_t index, Kind wanted) const {
  if (index >= items.size() || items[index]->kind != wanted) malformed();
  return *items[index];
}

Pickle::Pickle(ByteReader& bytes) : root_(Unpickler(bytes, objects_).run()) {}

}  // namespace evact
