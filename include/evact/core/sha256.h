#pragma once

#include <memory>
#include <string>
#include <string_view>

struct evp_md_ctx_st;

namespace evact {

class Sha256 {
 public:
  Sha256();
  Sha256& add(std::string_view bytes);
  /// Ends the digest and gives it in lower-case hexadecimal.
  std::string hex();

 private:
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

}  // namespace evact
