#include "daemon/otlp_receiver.h"

#include <fmt/format.h>

#include <atomic>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <nlohmann/json.hpp>
#include <protozero/pbf_writer.hpp>
#include <set>

#include "common/line_sink.h"
#include "common/text.h"

namespace throttlewatch {
namespace {

namespace asio = boost::asio;

constexpr size_t kMostExportBytes = size_t{20} << 20;

// Exporters give up on an answer after 10 seconds, and send the export again.
constexpr auto kLongestWaitForIngest = std::chrono::seconds(3);

constexpr const char* kProtobufType = "application/x-protobuf";
constexpr const char* kJsonType = "application/json";

std::optional<OtlpExport::Encoding> EncodingOf(std::string_view content_type) {
  const std::string type = Fold(TakeUntil(content_type, ';'));
  if (type == Fold(kJsonType)) return OtlpExport::Encoding::kJson;
  if (type == Fold(kProtobufType) || type == Fold("application/protobuf"))
    return OtlpExport::Encoding::kProtobuf;
  return std::nullopt;
}

// A success is an empty message. A failure is a google.rpc.Status, in the request's encoding.
WebResponse OtlpAnswer(const WebRequest& request, int status, const std::string& reason) {
  constexpr protozero::pbf_tag_type kMessageOfStatus = 2;
  WebResponse response{.status = status};
  if (EncodingOf(request.content_type) == OtlpExport::Encoding::kProtobuf) {
    response.content_type = kProtobufType;
    if (!reason.empty()) protozero::pbf_writer(response.body).add_string(kMessageOfStatus, reason);
  } else {
    response.content_type = kJsonType;
    response.body = reason.empty() ? "{}" : nlohmann::json{{"message", reason}}.dump();
  }
  if (status == kServiceUnavailable) response.headers.emplace_back("Retry-After", "1");
  return response;
}

class OtlpReceiver : public std::enable_shared_from_this<OtlpReceiver> {
 public:
  OtlpReceiver(asio::io_context& service_loop, asio::io_context& ingest_loop, ExportSink sink,
               NoticeSink notices)
      : service_loop_(service_loop),
        ingest_loop_(ingest_loop),
        sink_(std::move(sink)),
        notices_(std::move(notices)) {}

  void Handle(WebRequest request, const Respond& respond) {
    const std::optional<OtlpExport::Encoding> encoding = EncodingOf(request.content_type);
    if (request.path != "/v1/traces" && request.path != "/v1/logs") {
      return respond(Refuse(request, kNotFoundStatus,
                            "throttlewatch reads only traces and logs, at /v1/traces and /v1/logs; "
                            "other signals, such as metrics, are not read"));
    }
    if (!encoding) {
      return respond(
          Refuse(request, kUnsupportedMediaType,
                 fmt::format("expected Content-Type {} or {}", kProtobufType, kJsonType)));
    }
    const auto job = std::make_shared<Job>(std::move(request), *encoding, respond);
    const auto deadline =
        std::make_shared<asio::steady_timer>(service_loop_, kLongestWaitForIngest);
    deadline->async_wait([self = shared_from_this(), job, deadline](const auto& /*error*/) {
      if (!job->Claim()) return;
      std::string().swap(job->request.body);
      job->respond(self->Refuse(job->request, kServiceUnavailable, "the agent is busy"));
    });
    asio::post(ingest_loop_, [self = shared_from_this(), job] { self->Ingest(job); });
  }

  // The first refusal with each status is logged, since exporters seldom show what they were told.
  WebResponse Refuse(const WebRequest& request, int status, const std::string& reason) {
    if (logged_statuses_.insert(status).second) {
      notices_(Level::kWarning, fmt::format("answered an OTLP request with {}: {} (more of these "
                                            "are not logged)",
                                            status, reason));
    }
    return OtlpAnswer(request, status, reason);
  }

 private:
  struct Job {
    Job(WebRequest given, OtlpExport::Encoding its_encoding, Respond its_respond)
        : request(std::move(given)), encoding(its_encoding), respond(std::move(its_respond)) {}

    // The ingest loop and the deadline both try. Only the first may use the body, and answer.
    bool Claim() { return !is_claimed.exchange(true); }

    WebRequest request;
    OtlpExport::Encoding encoding;
    Respond respond;  // on the service loop only
    std::atomic<bool> is_claimed = false;
  };

  // On the ingest loop.
  void Ingest(const std::shared_ptr<Job>& job) {
    if (!job->Claim()) return;
    std::string body = std::move(job->request.body);
    body.reserve(body.size() + kLinePadding);
    const bool is_logs = job->request.path == "/v1/logs";
    std::string problem;
    try {
      sink_(
          {body, is_logs ? OtlpExport::Signal::kLogs : OtlpExport::Signal::kTraces, job->encoding});
    } catch (const BadExport& error) {
      problem = error.what();
    }
    asio::post(service_loop_, [self = shared_from_this(), job, problem] {
      job->respond(problem.empty() ? OtlpAnswer(job->request, kOk, {})
                                   : self->Refuse(job->request, kBadRequest, problem));
    });
  }

  asio::io_context& service_loop_;
  asio::io_context& ingest_loop_;
  ExportSink sink_;
  NoticeSink notices_;
  std::set<int> logged_statuses_;
};

}  // namespace

WebService OtlpService(asio::io_context& service_loop, asio::io_context& ingest_loop,
                       ExportSink sink, NoticeSink notices) {
  const auto receiver = std::make_shared<OtlpReceiver>(service_loop, ingest_loop, std::move(sink),
                                                       std::move(notices));
  return {.handle = std::bind_front(&OtlpReceiver::Handle, receiver),
          .refuse = std::bind_front(&OtlpReceiver::Refuse, receiver),
          .most_body_bytes = kMostExportBytes};
}

}  // namespace throttlewatch
