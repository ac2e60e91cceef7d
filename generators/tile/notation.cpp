#include "generators/tile/notation.h"

#include <algorithm>
#include <charconv>

#include "support/errors.h"
#include "support/text.h"

namespace layoutfuzz::tile {
namespace {

constexpr int kMaxDepth = 16;
constexpr int kMaxNumbers = 256;
constexpr std::int64_t kMaxNumber = std::int64_t{1} << 36;
constexpr std::size_t kContextColumns = 48;

// A number or a tuple, and where it was written.
struct Tree {
  std::size_t column = 0;
  std::int64_t number = 0;
  std::vector<Tree> parts;
};

class Parser {
 public:
  explicit Parser(std::string_view text) : text_(text) {}

  PrintedLayout layout() {
    PrintedLayout printed;
    prefix(printed);
    const Tree shape = tree(0);
    expect(":", "expected ':' and the strides");
    const Tree stride = tree(0);
    finish();
    const Mode whole = zip(shape, stride);
    if (whole.parts.size() != 2) {
      fail(shape.column,
           fmt::format(
               "a tile has two modes, (MN,K), not {}{}",
               std::max<std::size_t>(1, shape.parts.size()),
               shape.parts.size() > 2 ? "; of a partitioned layout, give the first mode" : ""));
    }
    printed.modes = {whole.parts[0], whole.parts[1]};
    return printed;
  }

  Swizzle lone_swizzle() {
    const bool is_named = opens_swizzle() || take("<");
    const Swizzle swizzle = triple();
    if (is_named) expect(">", "expected '>'");
    finish();
    return swizzle;
  }

 private:
  [[noreturn]] void fail(std::size_t column, const std::string& problem) const {
    const std::size_t first = column - std::min(column, kContextColumns);
    std::string shown(text_.substr(first, 2 * kContextColumns));
    std::ranges::replace_if(
        shown, [](unsigned char letter) { return letter < ' ' || letter > '~'; }, ' ');
    throw InputError(fmt::format("column {}: {}\n  {}\n  {}^", column + 1, problem, shown,
                                 std::string(column - first, ' ')));
  }

  std::size_t next_column() {
    return at_ = std::min(text_.size(), text_.find_first_not_of(" \t\r\n", at_));
  }
  bool sees(std::string_view word) { return text_.substr(next_column()).starts_with(word); }
  bool take(std::string_view word) {
    if (!sees(word)) return false;
    at_ += word.size();
    return true;
  }
  void expect(std::string_view word, const std::string& problem) {
    if (!take(word)) fail(at_, problem);
  }
  void finish() {
    if (next_column() != text_.size()) fail(at_, "unexpected text at the end");
  }

  std::int64_t digits(int radix, std::int64_t limit) {
    std::int64_t value = 0;
    const auto [end, error] =
        std::from_chars(text_.data() + at_, text_.data() + text_.size(), value, radix);
    if (error == std::errc::invalid_argument)
      fail(at_, sees("?") ? "write the value of this dynamic number" : "expected a number");
    if (error != std::errc() || value > limit || value < -limit)
      fail(at_, "the number is too large");
    at_ = end - text_.data();
    return value;
  }
  std::int64_t number() {
    if (++numbers_ > kMaxNumbers)
      fail(next_column(), fmt::format("more than {} numbers", kMaxNumbers));
    take("_");  // CuTe's mark of a static number.
    return digits(10, kMaxNumber);
  }

  bool opens_swizzle() { return take("Swizzle<") || take("Sw<") || take("S<"); }
  Swizzle triple() {
    const std::size_t column = next_column();
    std::array<std::int64_t, 3> terms{};
    for (std::size_t i = 0; i < terms.size(); ++i) {
      if (i > 0) expect(",", "expected ',': a swizzle is B,M,S");
      terms[i] = number();
    }
    const auto [bits, base, shift] = terms;
    if (bits < 0 || base < 0 || shift < bits || bits + base + shift > 32)
      fail(column, "a swizzle B,M,S needs 0 <= B <= S, 0 <= M and B + M + S <= 32");
    if (bits == 0) return {};  // It moves nothing, whatever M and S are.
    return {static_cast<int>(bits), static_cast<int>(base), static_cast<int>(shift)};
  }

  bool pointer(PrintedLayout& printed) {
    if (!take("smem_ptr[") && !take("_smem_ptr[")) return false;
    printed.element_bits = number();
    expect("b](", "expected a pointer such as smem_ptr[16b](unset)");
    // The low bits of a generic address are the place in shared memory.
    if (!take("unset")) {
      take("0x");
      printed.address = digits(16, INT64_MAX) & (kAddressSpace - 1);
    }
    expect(")", "expected ')'");
    return true;
  }

  void prefix(PrintedLayout& printed) {
    if (opens_swizzle()) {
      printed.swizzle = triple();
      expect(">", "expected '>'");
      if (!sees("_smem_ptr")) expect("o", "expected 'o' after the swizzle");
    }
    if (!pointer(printed) && !take("...")) {
      if (!printed.swizzle || sees("(")) return;
      printed.offset = number();
    }
    expect("o", "expected 'o' before the layout");
  }

  Tree tree(int depth) {
    Tree node{.column = next_column()};
    if (!take("(")) {
      node.number = number();
      return node;
    }
    if (depth == kMaxDepth) fail(node.column, fmt::format("nested more than {} deep", kMaxDepth));
    do {
      node.parts.push_back(tree(depth + 1));
    } while (take(",") && !sees(")"));
    expect(")", "expected ',' or ')'");
    return node;
  }

  Mode zip(const Tree& shape, const Tree& stride) {
    if (shape.parts.size() != stride.parts.size()) {
      fail(stride.column,
           fmt::format(
               "the stride is not nested like the shape, which has {} at column {}",
               shape.parts.empty() ? "a number" : fmt::format("a tuple of {}", shape.parts.size()),
               shape.column + 1));
    }
    Mode mode;
    for (std::size_t i = 0; i < shape.parts.size(); ++i)
      mode.parts.push_back(zip(shape.parts[i], stride.parts[i]));
    if (!mode.parts.empty()) return mode;
    if (shape.number < 1) fail(shape.column, "an extent must be at least 1");
    elements_ *= shape.number;
    if (elements_ > kMaxElements)
      fail(shape.column,
           fmt::format("more than {} elements: no shared memory holds it", kMaxElements));
    return {{shape.number, stride.number}, {}};
  }

  std::string_view text_;
  std::size_t at_ = 0;
  int numbers_ = 0;
  std::int64_t elements_ = 1;
};

std::string format_tree(const Mode& mode, std::int64_t Leaf::*field) {
  if (mode.parts.empty()) return std::to_string(mode.leaf.*field);
  std::vector<std::string> parts;
  for (const Mode& part : mode.parts) parts.push_back(format_tree(part, field));
  return "(" + join(parts, ",") + ")";
}

}  // namespace

PrintedLayout parse_layout(std::string_view text) { return Parser(text).layout(); }

Swizzle parse_swizzle(std::string_view text) {
  constexpr std::array<std::string_view, 4> kWidths{"none", "32b", "64b", "128b"};
  const auto width = std::ranges::find(kWidths, lowercase(text));
  if (width != kWidths.end()) return {static_cast<int>(width - kWidths.begin())};
  return Parser(text).lone_swizzle();
}

Major parse_major(std::string_view text) {
  const std::string name = lowercase(text);
  if (name == "k") return Major::kK;
  if (name == "mn" || name == "m" || name == "n") return Major::kMN;
  throw InputError(fmt::format("expected K or MN, not '{}'", text.substr(0, 40)));
}

DType parse_operand_dtype(std::string_view text) {
  if (lowercase(text) == "tf32") return DType::kFloat32;
  const DType dtype = parse_dtype(text);
  if (std::ranges::count(operand_dtypes(), dtype) != 0) return dtype;
  std::vector<std::string> known;
  for (const DType each : operand_dtypes()) known.push_back(name_of(each));
  throw InputError(
      fmt::format("no descriptor holds {}; use one of {}", name_of(dtype), join(known)));
}

std::string format_mode(const Mode& mode) {
  return format_tree(mode, &Leaf::size) + ":" + format_tree(mode, &Leaf::stride);
}

std::string format_layout(const std::array<Mode, 2>& modes) {
  return format_mode({{}, {modes[0], modes[1]}});
}

std::string python_arguments(const Tile& tile) {
  const Mode whole{{}, {tile.modes[0], tile.modes[1]}};
  const auto as_list = [&](std::int64_t Leaf::*field) {
    std::string text = format_tree(whole, field);
    std::ranges::replace(text, '(', '[');
    std::ranges::replace(text, ')', ']');
    return text;
  };
  return fmt::format(R"({}, {}, [{}], "{}", {}, {})", as_list(&Leaf::size), as_list(&Leaf::stride),
                     format_swizzle(tile.swizzle), format_major(tile.major),
                     8 * element_bytes(tile.dtype), tile.base);
}

std::string format_swizzle(const Swizzle& swizzle) {
  return fmt::format("{},{},{}", swizzle.bits, swizzle.base, swizzle.shift);
}

std::string format_major(Major major) { return major == Major::kK ? "K" : "MN"; }

std::string format_tile(const Tile& tile) {
  return fmt::format("Sw<{}> o {}, {}-major {}{}", format_swizzle(tile.swizzle),
                     format_layout(tile.modes), format_major(tile.major), name_of(tile.dtype),
                     tile.base == 0 ? "" : fmt::format(" at byte {}", tile.base));
}

std::string explain_command(const Tile& tile, Isa isa) {
  return fmt::format("layoutfuzz explain '{}' --swizzle {} --major {} --dtype {}{}{}",
                     format_layout(tile.modes), format_swizzle(tile.swizzle),
                     format_major(tile.major), name_of(tile.dtype),
                     tile.base == 0 ? "" : fmt::format(" --base {}", tile.base),
                     isa == Isa::kGmma ? " --arch sm90" : "");
}

}  // namespace layoutfuzz::tile
