#include "analyzer/lsp/plugin_server.h"

namespace trainlint::lsp {

void PluginServer::add_events(std::vector<pollfd>& events) const {
  events.push_back({.fd = listener_.descriptor(), .events = POLLIN});
  for (const Handover& handover : handovers_) handover.stream.add_events(events);
}

void PluginServer::serve(Workspace& workspace) {
  while (const std::optional<int> socket = listener_.accept()) handovers_.emplace_back(*socket);
  for (auto& [stream, offer] : handovers_) {
    stream.transfer();
    if (offer) {
      if (stream.has_ended()) workspace.receive(*offer, std::move(stream.received()));
    } else if (offer = archive::unpack<plugin::Offer>(stream.received()); offer) {
      stream.received().clear();
      stream.send(archive::pack(workspace.answer(*offer)));
    }
  }
  handovers_.remove_if([](const Handover& handover) { return handover.stream.has_ended(); });
}

}  // namespace trainlint::lsp
