#include "harness/worker/tile_tester.h"

#include <algorithm>

#include "generators/tile/conditions.h"
#include "generators/tile/draw.h"
#include "generators/tile/tile_json.h"
#include "oracles/tile/judge.h"
#include "support/text.h"
#include "targets/torch/tensor_ops.h"

namespace layoutfuzz {
namespace {

using How = Ending::How;
using tile::Tile;

// A target that compiles for each tile is told of the rest of its batch.
constexpr std::int64_t kBatchSize = 4 * kGroupSize;

Value tree_of(const tile::Mode& mode, std::int64_t tile::Leaf::*field) {
  if (mode.parts.empty()) return mode.leaf.*field;
  Value::List parts;
  for (const tile::Mode& part : mode.parts) parts.push_back(tree_of(part, field));
  return parts;
}

std::vector<Argument> arguments_of(const Tile& tile) {
  const tile::Mode whole{{}, {tile.modes[0], tile.modes[1]}};
  return {{"shape", tree_of(whole, &tile::Leaf::size)},
          {"stride", tree_of(whole, &tile::Leaf::stride)},
          {"swizzle", Value::List{tile.swizzle.bits, tile.swizzle.base, tile.swizzle.shift}},
          {"major", tile.major == tile::Major::kK ? "K" : "MN"},
          {"element_bits", 8 * element_bytes(tile.dtype)},
          {"base", tile.base}};
}

Operator encoder_operator(tile::Isa isa, bool batches) {
  Operator op{.schema = {.name = operator_name(isa), .returns = {{"int"}}}, .dispatched = false};
  op.schema.parameters = {{"shape", "IntTuple"}, {"stride", "IntTuple"},  {"swizzle", "int[]"},
                          {"major", "str"},      {"element_bits", "int"}, {"base", "int"}};
  if (batches) op.schema.parameters.push_back({"upcoming", "Arguments[]"});
  op.arguments.resize(op.schema.parameters.size());
  return op;
}

std::optional<std::uint64_t> descriptor_in(const Tensors& returned) {
  return returned.size() == 1 && returned[0] ? single_integer(returned[0]) : std::nullopt;
}

class TileTester final : public Tester {
 public:
  TileTester(WorkerContext& context, tile::Isa isa)
      : context_(context),
        isa_(isa),
        batches_(context.traits.compiles && context.traits.operators),
        op_(encoder_operator(isa, batches_)),
        encoder_(context.target_named(context.settings.target).kernel(op_)) {}

  bool draw(const DrawSettings& settings, std::int64_t number) override {
    settings_ = settings;
    bounds_ = {.max_elements = settings.max_elements};
    std::erase_if(bounds_.dtypes, [&](DType dtype) {
      return !settings.dtypes.empty() && std::ranges::count(settings.dtypes, dtype) == 0;
    });
    if (bounds_.dtypes.empty())
      throw InputError("--dtypes: " + op_.name() + " takes none of these");
    number_ = number;
    case_ = {numbered(number), {}};
    return case_.tile.elements() <= settings.max_elements;
  }

  void load(const Json& input) override {
    case_ = tile::tile_case_from_json(input);
    number_.reset();
  }

  Json current() const override { return to_json(case_); }
  Coverage coverage() const override {
    return {.dtype = case_.tile.dtype, .elements = case_.tile.elements()};
  }
  bool may_meet(const Trigger& trigger) const override { return meets(case_.tile, isa_, trigger); }

  Verdict check(Depth depth) override {
    Tensors returned;
    for (const Tile& earlier : case_.before) call(earlier, returned);
    returned.clear();
    ++context_.board.candidate_calls;
    const Ending ending = call(case_.tile, returned);
    Verdict verdict = judge(ending, returned);
    if (depth == Depth::kFull) {
      verdict.remarks = encoder_->remarks();
      verdict.launch = encoder_->launch_mode();
    }
    return verdict;
  }

 private:
  Tile numbered(std::int64_t number) const {
    ChoiceSource choices(
        combine_seeds(combine_seeds(settings_.seed, stable_hash(op_.name())), number));
    return draw_tile(choices, isa_, bounds_);
  }

  Value upcoming() const {
    Value::List calls;
    for (std::int64_t next = number_.value_or(-1) + 1; next % kBatchSize != 0; ++next) {
      Value::List values;
      for (Argument& argument : arguments_of(numbered(next)))
        values.push_back(std::move(argument.value));
      calls.emplace_back(std::move(values));
    }
    return calls;
  }

  Ending call(const Tile& tile, Tensors& returned) {
    Call call{.arguments = arguments_of(tile)};
    if (batches_) call.arguments.push_back({"upcoming", upcoming()});
    context_.board.enter(Phase::kCandidate);
    Ending ending = encoder_->call(call, {}, context_.device, returned);
    context_.board.enter(Phase::kHarness);
    return ending;
  }

  Verdict judge(const Ending& ending, const Tensors& returned) const {
    if (ending.how == How::kCannotRun || ending.how == How::kBroken) return could_not_run(ending);
    // An encoder that says "not implemented", or takes other arguments, has not judged the tile.
    if (ending.how == How::kDeclined && ending.is_unimplemented && !context_.settings.strict)
      return Verdict::because(Reason::kRefused, ending.message, ending.origin);
    if (ending.how == How::kDeclined || ending.how == How::kRaised)
      return judge_refusal(case_.tile, isa_, ending);
    if (ending.how == How::kDeviceFault)
      return Verdict::failure(
          {.kind = Kind::kCrash, .evidence = DeviceFault{ending.message}, .log = ending.log});
    if (const auto bits = descriptor_in(returned)) return judge_descriptor(case_.tile, isa_, *bits);
    return Verdict::failure({Kind::kWrongMetadata, NotADescriptor{}});
  }

  WorkerContext& context_;
  tile::Isa isa_;
  bool batches_;
  Operator op_;
  std::unique_ptr<Kernel> encoder_;
  DrawSettings settings_;
  tile::Bounds bounds_;
  tile::TileCase case_;
  std::optional<std::int64_t> number_;  // Of a case that was drawn.
};

}  // namespace

std::unique_ptr<Tester> make_tile_tester(WorkerContext& context, const Json& definition) {
  return std::make_unique<TileTester>(context, tile::isa_of(definition));
}

}  // namespace layoutfuzz
