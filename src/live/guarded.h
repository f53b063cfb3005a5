#pragma once

#include <mutex>

namespace evact {

/// A value that threads can reach only under its lock.
template <class Value>
class Guarded {
 public:
  class Access {
   public:
    Access(std::mutex& mutex, Value& value) : lock_(mutex), value_(value) {}
    Value* operator->() const { return &value_; }
    Value& operator*() const { return value_; }

   private:
    std::scoped_lock<std::mutex> lock_;
    Value& value_;
  };

  Access lock() { return {mutex_, value_}; }
  Value copy() { return *lock(); }

 private:
  std::mutex mutex_;
  Value value_;
};

}  // namespace evact
