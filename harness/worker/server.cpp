#include "harness/worker/server.h"

#include <ATen/Parallel.h>
#include <c10/util/Exception.h>
#include <c10/util/Logging.h>
#include <malloc.h>

#include "harness/worker/benchmark.h"
#include "harness/worker/compiler_query.h"
#include "harness/worker/search_loop.h"
#include "harness/worker/workbench.h"
#include "targets/native.h"

namespace layoutfuzz {
namespace {

// Deprecation warnings would repeat for every case.
struct SilentWarnings final : c10::WarningHandler {
  void process(const c10::Warning&) override {}
};

class Server {
 public:
  explicit Server(Workbench& bench) : bench_(bench) {}

  Json answer(const Json& request) {
    const std::string action = request.at("action");
    if (action == "describe") return describe(request.at("base_names"));
    if (action == "bench") {
      if (!benchmark_) benchmark_ = make_benchmark(bench_, request.at("plan"));
      return benchmark_->measure(request.at("layout"));
    }
    Tester* const tester = &engine_for(request);
    if (action == "search") return search(*tester, bench_.board, search_request_from_json(request));
    if (action == "differentiate") return {{"results", tester->differentiable_results()}};
    if (action == "draw") {
      const bool exists =
          tester->draw(draw_settings_from_json(request.at("draw")), request.at("number"));
      return exists ? Json{{"case", tester->current()}} : Json::object();
    }
    tester->load(request.at("case"));
    if (action == "complete")
      return tester->complete() ? Json{{"case", tester->current()}} : Json::object();
    return repeat(*tester, bench_.board, trial_request_from_json(request));
  }

 private:
  // An tester holds buffers as large as its largest case, so a thousand would fill the memory.
  Tester& engine_for(const Json& request) {
    const std::string op = request.at("op");
    const bool is_new = request.contains("definition");
    if (is_new) definitions_[op] = dump_json(request["definition"]);
    if (is_new || !tester_ || op != engine_op_) {
      tester_.reset();
      release_buffers();
      tester_ = bench_.make_tester(parse_json(definitions_.at(op)));
      engine_op_ = op;
    }
    return *tester_;
  }

  // They grow to the largest case so far, and over a night that is far above the usual one.
  void release_buffers() {
    bench_.on_host = Executor(c10::kCPU);
    if (bench_.on_device.device().is_cpu()) bench_.on_device = Executor(c10::kCPU);
    malloc_trim(0);
  }

  Json describe(std::vector<std::string> base_names) const {
    const Json specs = parse_json(bench_.traits.specs);
    for (const Json& spec : specs) {
      for (const std::string& name : word_list(spec.at("ops")))
        base_names.push_back(qualified_name(name.substr(0, name.find('.'))));
    }
    Json reply{{"schemas", Json::array()},
               {"specs", specs},
               {"environment", bench_.host.environment()},
               {"loaded_code", bench_.host.loaded_code()},
               {"has_guard_pages", has_guard_pages(bench_.on_device.device())},
               {"is_interpreted", bench_.traits.is_interpreted},
               {"compiles", bench_.traits.compiles}};
    for (const Schema& schema : dispatcher_schemas(base_names))
      reply["schemas"].push_back(to_json(schema));
    if (bench_.traits.operators) reply["operators"] = *bench_.traits.operators;
    return reply;
  }

  Workbench& bench_;
  std::map<std::string, std::string> definitions_;
  std::unique_ptr<Tester> tester_;
  std::string engine_op_;
  std::unique_ptr<Benchmark> benchmark_;  // A worker serves one plan.
};

}  // namespace

void serve_requests(Host& host, const Settings& settings, const Channel& channel, Board& board) {
  SilentWarnings silence;
  const c10::WarningUtils::WarningHandlerGuard guard(&silence);
  // An error then names only the place that threw it. Its whole stack would take milliseconds.
  c10::SetStackTraceFetcher([] { return std::string(); });
  answer_compiler_queries(board);
  try {
    if (at::get_num_threads() != settings.threads) at::set_num_threads(settings.threads);
    Workbench bench(host, settings, board);
    Server server(bench);
    channel.send({{"ready", true}});
    while (const std::optional<Json> request = channel.receive()) {
      Json reply;
      try {
        reply = server.answer(*request);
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
