#include "server.h"

#include <thread>

#include <arpa/inet.h>
#include <httplib.h>

#include "dashboard.h"
#include "evact/core/console.h"
#include "evact/core/error.h"
#include "evact/core/json.h"
#include "evact/core/text.h"
#include "evact/data/pictures.h"
#include "metrics.h"

namespace evact {
namespace {

using httplib::Request;
using httplib::Response;
using Json = nlohmann::ordered_json;

constexpr const char* page =
#include "embedded/page.html.inc"
    ;
constexpr const char* script =
#include "embedded/page.js.inc"
    ;

/// Of "HOST", "HOST:PORT" or "[HOST]:PORT".
std::string host_of(const std::string& address) {
  if (address.starts_with('[')) return address.substr(1, address.find(']') - 1);
  return lower(address.substr(0, address.find(':')));
}

/// A stranger can point a name of their own at this machine, and their page could then read ours as its own.
/// So a name must be one that we know, while a number needs no such trust.
bool is_our_host(const std::string& asked, const std::string& bound) {
  std::array<char, 256> buffer{};
  if (inet_pton(AF_INET, asked.c_str(), buffer.data()) == 1 ||
      inet_pton(AF_INET6, asked.c_str(), buffer.data()) == 1)
    return true;
  gethostname(buffer.data(), buffer.size() - 1);
  const std::string machine = lower(buffer.data());
  return asked == "localhost" || asked == bound || asked == machine || asked == machine + ".local";
}

/// A link to the page may be followed from anywhere.
bool is_from_another_site(const Request& request) {
  return request.get_header_value("Sec-Fetch-Site").ends_with("-site") &&
         request.get_header_value("Sec-Fetch-Dest") != "document";
}

Json state_of(Board& board) {
  Json sources = Json::array();
  for (Channel& channel : board.channels) {
    const Status status = channel.look();
    Json events = Json::array();
    for (const Event& event : status.events) events.push_back(to_json(event));
    if (status.ongoing) events.push_back(to_json(*status.ongoing));
    sources.push_back({{"source", channel.name},
                       {"title", status.title()},
                       {"signal", status.signal == Status::present},
                       {"decision", status.decision ? to_json(*status.decision) : Json()},
                       {"events", events}});
  }
  return sources;
}

void answer_health(Board& board, Response& response) {
  Json sources = Json::object();
  bool healthy = true;
  for (Channel& channel : board.channels) {
    const Status status = channel.look();
    const bool works = status.signal == Status::present || status.signal == Status::ended;
    sources[channel.name] = works ? "ok" : status.title();
    healthy = healthy && works;
  }
  response.status = healthy ? httplib::OK_200 : httplib::ServiceUnavailable_503;
  response.set_content(json_text(Json{{"healthy", healthy}, {"sources", sources}}) + "\n",
                       "application/json");
}

void add_routes(httplib::Server& server, Board& board) {
  const auto route = [&](const char* path, const char* type, std::function<std::string()> content) {
    server.Get(path, [type, content = std::move(content)](const Request&, Response& response) {
      response.set_content(content(), type);
    });
  };
  route("/", "text/html; charset=utf-8", [] { return page; });
  route(R"(/page\.js)", "text/javascript", [] { return script; });
  route(R"(/picture\.jpg)", "image/jpeg", [&board] { return encode_picture(draw_dashboard(board), ".jpg"); });
  route("/state", "application/json", [&board] { return json_text(state_of(board)); });
  route("/metrics", "text/plain; version=0.0.4; charset=utf-8", [&board] { return metrics_text(board); });
  server.Get("/health", [&board](const Request&, Response& response) { answer_health(board, response); });
}

void keep_other_pages_out(httplib::Server& server, const std::string& host) {
  server.set_default_headers(
      {{"Content-Security-Policy", "default-src 'self'; style-src 'unsafe-inline'; frame-ancestors 'none'"},
       {"Cross-Origin-Resource-Policy", "same-origin"},
       {"X-Content-Type-Options", "nosniff"},
       {"Cache-Control", "no-store"}});
  server.set_pre_routing_handler([host](const Request& request, Response& response) {
    if (is_our_host(host_of(request.get_header_value("Host")), host) && !is_from_another_site(request))
      return httplib::Server::HandlerResponse::Unhandled;
    response.status = httplib::Forbidden_403;
    response.set_content("Open this page directly, by the machine's address or the name given to --serve.\n",
                         "text/plain");
    return httplib::Server::HandlerResponse::Handled;
  });
}

}  // namespace

struct Server::State {
  httplib::Server server;
  std::jthread listener;
};

Server::Server(const std::string& address, Board& board) : state_(std::make_unique<State>()) {
  const size_t colon = address.rfind(':');
  const std::string shown_host = colon == std::string::npos ? "127.0.0.1" : address.substr(0, colon);
  const std::string host = host_of(shown_host);
  const int64_t wanted = parse_integer(address.substr(colon + 1)).value_or(-1);
  if (wanted < 0 || wanted > 65535 || host.empty())
    throw UsageError("--serve {}: write it as PORT or HOST:PORT", address);

  httplib::Server& server = state_->server;
  add_routes(server, board);
  keep_other_pages_out(server, host);
  server.set_payload_max_length(1024);
  server.set_tcp_nodelay(true);
  // The library's default would let a second process share the port, and take half of the requests.
  server.set_socket_options([](socket_t socket) {
    const int on = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  });
  const int port = wanted == 0 ? server.bind_to_any_port(host) : static_cast<int>(wanted);
  if (port < 0 || (wanted != 0 && !server.bind_to_port(host, port)))
    throw Error("--serve {}: cannot listen there; the port may be in use, so choose another", address);
  state_->listener = std::jthread([&server] { server.listen_after_bind(); });
  server.wait_until_ready();
  note(std::format("The page is at http://{}:{}/", shown_host, port));
  if (host != "localhost" && host != "::1" && !host.starts_with("127."))
    warn("anyone who can reach that address can see the picture; there is no password");
}

Server::~Server() { state_->server.stop(); }

}  // namespace evact
