#include "harness/worker/server.h"

#include "harness/worker/benchmark.h"
#include "harness/worker/compiler_query.h"
#include "harness/worker/search_loop.h"
#include "reports/formats/verdict_json.h"
#include "targets/torch/dispatcher.h"

namespace layoutfuzz {
namespace {

class Server {
 public:
  explicit Server(WorkerContext& context) : context_(context) {}

  Json answer(const Request& request) {
    if (!request.operator_key.empty()) select_operator(request);
    return std::visit([this](const auto& action) { return answer_to(action); }, request.action);
  }

 private:
  // Only one Tester lives at a time: each holds buffers as large as its largest case.
  void select_operator(const Request& request) {
    if (request.setup) {
      const auto& [name, definition, target, guide] = *request.setup;
      operators_[request.operator_key] = {{name, {}, target, guide}, dump_json(definition)};
    }
    if (!request.setup && tester_ && request.operator_key == tester_key_) return;
    tester_.reset();
    context_.release_buffers();
    auto [setup, definition] = operators_.at(request.operator_key);
    setup.definition = parse_json(definition);
    tester_ = context_.make_tester(setup);
    tester_key_ = request.operator_key;
  }

  Json answer_to(const BenchRequest& request) {
    if (!benchmark_) benchmark_ = make_benchmark(context_, request.plan);
    return benchmark_->measure(request.layout);
  }

  Json answer_to(const SearchRequest& request) {
    return to_json(
        search(*tester_, steering_[tester_key_], context_.host, context_.board, request));
  }

  Json answer_to(const RedrawRequest& request) {
    return tester_->draw(request.draw, request.number) ? tester_->current() : Json();
  }

  Json answer_to(const CompleteRequest& request) {
    tester_->load(request.input);
    return tester_->complete() ? tester_->current() : Json();
  }

  Json answer_to(const DifferentiateRequest&) { return tester_->differentiable_results(); }

  Json answer_to(const RetargetRequest& request) {
    tester_.reset();
    benchmark_.reset();
    operators_.clear();
    steering_.clear();
    context_.retarget(settings_from_json(request.settings));
    return nullptr;
  }

  Json answer_to(const TrialRequest& request) {
    tester_->load(request.input);
    return to_json(repeat(*tester_, context_.host, context_.board, request.options));
  }

  Json answer_to(const LocateRequest& request) {
    tester_->load(request.input);
    context_.board.candidate_calls += 1;
    return to_json(tester_->locate(request.symptom));
  }

  Json answer_to(const NamesRequest&) { return tester_->public_names(); }

  Json answer_to(const DescribeRequest& request) const {
    std::vector<std::string> base_names = request.base_names;
    const Json specs = parse_json(context_.traits.specs);
    for (const Json& spec : specs) {
      for (const std::string& name : word_list(spec.at("ops")))
        base_names.push_back(qualified_name(name.substr(0, name.find('.'))));
    }
    Json reply{{"schemas", Json::array()},
               {"specs", specs},
               {"environment", context_.host.environment()},
               {"loaded_code", context_.host.loaded_code()},
               {"limits", context_.host.limits()},
               {"has_guard_pages", has_guard_pages(context_.on_device.device())},
               {"call_modes", context_.useful_modes()},
               {"is_interpreted", context_.traits.is_interpreted},
               {"compiles", context_.traits.compiles}};
    for (const Schema& schema : dispatcher_schemas(base_names))
      reply["schemas"].push_back(to_json(schema));
    if (context_.traits.operators) reply["operators"] = *context_.traits.operators;
    return reply;
  }

  WorkerContext& context_;
  // By key. The definition is kept as text, which is far smaller than its tree.
  std::map<std::string, std::pair<OperatorSetup, std::string>> operators_;
  std::map<std::string, Steering> steering_;  // By key.
  std::unique_ptr<Tester> tester_;
  std::string tester_key_;
  std::unique_ptr<Benchmark> benchmark_;  // A worker serves one plan.
};

}  // namespace

void serve_requests(Host& host, const Settings& settings, const Channel& channel, Board& board) {
  answer_compiler_queries(board);
  try {
    WorkerContext context(host, settings, board);
    Server server(context);
    channel.send({{"ready", true}});
    while (const std::optional<Json> request = channel.receive()) {
      Json reply;
      try {
        reply = server.answer(request_from_json(*request));
      } catch (const InputError& error) {
        reply = error_reply(error);
      }
      board.enter(Phase::kHarness);
      channel.send(reply);
    }
    std::_Exit(0);  // Tearing down a target or a device can only hang or crash.
  } catch (const std::exception& error) {
    channel.send(error_reply(error));
  }
}

}  // namespace layoutfuzz
