#pragma once

#include <list>
#include <optional>

#include "analyzer/lsp/stream.h"
#include "analyzer/lsp/workspace.h"
#include "analyzer/plugin/handover.h"

namespace trainlint::lsp {

/// Takes what the plugin in clangd hands over to the workspace.
class PluginServer {
 public:
  [[nodiscard]] const std::string& socket_name() const { return listener_.name(); }
  void add_events(std::vector<pollfd>& events) const;
  void serve(Workspace& workspace);

 private:
  struct Handover {
    explicit Handover(int socket) : stream(socket, socket) {}
    Stream stream;
    std::optional<plugin::Offer> offer;
  };

  plugin::Listener listener_;
  std::list<Handover> handovers_;
};

}  // namespace trainlint::lsp
