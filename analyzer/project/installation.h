#pragma once

#include <string>

namespace trainlint::project {

/// Where trainlint's own files are. The build folder is laid out like an installed prefix.
struct Installation {
  std::string prefix;

  /// For a program in PREFIX/bin.
  static Installation of_this_program();
  /// For a plugin in PREFIX/lib/trainlint.
  static Installation of_this_plugin();
  /// The inverse of worker().
  static Installation of_worker(const std::string& worker);

  [[nodiscard]] std::string worker() const {
    return prefix + "/libexec/trainlint/trainlint-worker";
  }
  [[nodiscard]] std::string clangd_plugin() const {
    return prefix + "/lib/trainlint/clangd-plugin.so";
  }
  [[nodiscard]] std::string default_libtorch() const {
    return prefix + "/share/trainlint/libtorch";
  }
  /// The headers that trainlint itself supplies to the code it parses.
  [[nodiscard]] std::string headers() const { return prefix + "/share/trainlint/headers"; }
  /// The C and C++ headers that a portable package brings, in the subfolders "c" and "c++".
  [[nodiscard]] std::string standard_headers() const {
    return prefix + "/share/trainlint/standard";
  }
  /// Changes whenever the worker, and so the frontend, is rebuilt. Throws Error if there is none.
  [[nodiscard]] std::string build_identity() const;
};

/// Changes whenever the program or plugin that this code is linked into is rebuilt.
std::string identity_of_this_code();

}  // namespace trainlint::project
