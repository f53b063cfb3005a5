#pragma once

#include <deque>
#include <string>
#include <vector>

#include "elements.h"

namespace evact {

/// A pickled object as inert data. A call is recorded and never made.
struct PickleObject {
  enum Kind {
    opaque,      // None, a float, a set: nothing that a state dict needs
    integer,     // `number`
    string,      // `text`
    sequence,    // a list or tuple of `items`
    dictionary,  // `items` are key, value, key, value, ...
    global,      // `text` is "module.name"
    call,        // `text` is the callee and `items` are the arguments
    persistent,  // a tuple of `items` that refers to data outside the pickle
  };
  Kind kind = opaque;
  int64_t number = 0;
  std::string text;
  std::vector<const PickleObject*> items;

  /// An item, which must exist and be of this kind.
  const PickleObject& at(size_t index, Kind wanted) const;
};

/// One pickle of protocol 2 to 5. Its objects may refer to each other in cycles.
class Pickle {
 public:
  /// Reads up to and including the STOP opcode.
  explicit Pickle(ByteReader& bytes);

  const PickleObject& root() const { return *root_; }
  const std::deque<PickleObject>& objects() const { return objects_; }

 private:
  std::deque<PickleObject> objects_;
  const PickleObject* root_;
};

}  // namespace evact
