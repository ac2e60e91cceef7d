#include "targets/library/library_target.h"

#include <dlfcn.h>

#include <algorithm>
#include <map>
#include <set>
#include <span>

#include "generators/spec/target_name.h"
#include "support/json.h"
#include "support/text.h"
#include "targets/library/dlpack_kernel.h"
#include "targets/library/instrumentation.h"
#include "targets/torch/dispatcher.h"

namespace layoutfuzz {
namespace {

struct Library {
  std::span<const LfKernel> kernels;
  std::vector<std::string> registered;  // The operators that loading it gave to the dispatcher.
  std::string specs = "[]";
};

std::vector<std::string> sorted_dispatcher_names() {
  std::vector<std::string> names = dispatcher_names();
  std::ranges::sort(names);
  return names;
}

std::span<const LfKernel> checked_kernels(const LfLibrary* table, const std::string& file) {
  if (table == nullptr) throw CannotTest(file + ": layoutfuzz_library() returned NULL");
  if (table->abi_version != LF_ABI_VERSION) {
    throw CannotTest(
        fmt::format("{} was built for ABI version {}, but this layoutfuzz has version {}; rebuild "
                    "it against this installation's layoutfuzz/kernel.h",
                    file, table->abi_version, LF_ABI_VERSION));
  }
  const std::span<const LfKernel> kernels(table->kernels, table->kernel_count);
  for (const LfKernel& kernel : kernels) {
    if (kernel.op == nullptr || kernel.run == nullptr) {
      throw CannotTest(
          fmt::format("{}: entry {} of LF_KERNELS lacks its operator's name or its function", file,
                      &kernel - kernels.data()));
    }
  }
  return kernels;
}

// Libraries stay loaded, and register their operators only once however often they are named.
const Library& open_library(const std::string& file) {
  static std::map<void*, Library> libraries;
  const std::vector<std::string> before = sorted_dispatcher_names();
  const bool has_libfuzzer = load_libfuzzer() != nullptr;
  // A name without a slash would be looked up in the system's folders.
  void* handle =
      dlopen(std::filesystem::absolute(expand_home(file)).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) {
    const std::string cause = dlerror();
    const bool needs_libfuzzer = !has_libfuzzer && cause.find("symbol: __san") != std::string::npos;
    throw CannotTest(
        fmt::format("cannot load the library: {}{}", cause,
                    needs_libfuzzer ? "; it needs a layoutfuzz built with libFuzzer" : ""));
  }
  if (libraries.contains(handle)) return libraries[handle];

  Library library;
  std::ranges::set_difference(sorted_dispatcher_names(), before,
                              std::back_inserter(library.registered));
  if (void* symbol = dlsym(handle, "layoutfuzz_library"))
    library.kernels = checked_kernels(reinterpret_cast<const LfLibrary* (*)()>(symbol)(), file);
  if (library.kernels.empty() && library.registered.empty()) {
    throw CannotTest(file +
                     " has no symbol layoutfuzz_library and defines no TORCH_LIBRARY operator; "
                     "list its kernels with LF_KERNELS from layoutfuzz/kernel.h");
  }
  if (void* symbol = dlsym(handle, "layoutfuzz_specs")) {
    if (const char* text = reinterpret_cast<const char* (*)()>(symbol)()) library.specs = text;
  }
  return libraries[handle] = std::move(library);
}

// "aten::argmin" for "vendor::argmin", if the two take the same arguments.
std::optional<std::string> aten_namesake(const std::string& name) {
  const std::string namesake = "aten" + name.substr(name.find("::"));
  const auto base = [](const std::string& full) { return full.substr(0, full.find('.')); };
  const std::vector<Schema> schemas = dispatcher_schemas({base(name), base(namesake)});
  const auto own = std::ranges::find(schemas, name, &Schema::name);
  const auto native = std::ranges::find(schemas, namesake, &Schema::name);
  const bool matches = own != schemas.end() && native != schemas.end() &&
                       std::ranges::equal(own->parameters, native->parameters, {}, &Parameter::type,
                                          &Parameter::type);
  return matches ? std::optional(namesake) : std::nullopt;
}

class LibraryTarget final : public Target {
 public:
  explicit LibraryTarget(TargetName name)
      : name_(std::move(name)), library_(open_library(name_.source)) {
    std::set<std::string> variants;
    for (const LfKernel& kernel : library_.kernels) {
      const std::string variant = kernel.variant == nullptr ? "" : kernel.variant;
      if (!variant.empty()) variants.insert(variant);
      if (variant != name_.member) continue;
      entries_[qualified_name(kernel.op)] = &kernel;
      // As the catalog names an operator that only its spec describes.
      if (std::string_view(kernel.op).find("::") == std::string_view::npos)
        entries_[fmt::format("custom::{}", kernel.op)] = &kernel;
    }
    for (const std::string& op : library_.registered) {
      if (!name_.member.empty()) break;
      dispatched_[op] = op;
      if (const auto namesake = aten_namesake(op)) dispatched_[*namesake] = op;
    }
    if (entries_.empty() && dispatched_.empty()) {
      throw CannotTest(fmt::format(
          "{} has no {}{}", name_.source,
          name_.member.empty() ? "kernel without a variant" : "variant '" + name_.member + "'",
          variants.empty() ? "" : "; its variants are " + join(variants)));
    }
  }

  TargetTraits traits() const override {
    std::vector<std::string> names;
    for (const auto& entry : entries_) names.push_back(entry.first);
    for (const auto& entry : dispatched_) names.push_back(entry.first);
    return {.idle_modes = kPythonModes,
            .keeps_memory_lazy = true,
            .operators = std::move(names),
            .specs = dump_json(specs())};
  }

  std::unique_ptr<Kernel> kernel(const Operator& op) override {
    std::unique_ptr<Kernel> kernel =
        entries_.contains(op.name())      ? make_dlpack_kernel(*entries_[op.name()])
        : dispatched_.contains(op.name()) ? make_dispatcher_kernel(dispatched_[op.name()])
                                          : nullptr;
    if (!kernel) throw CannotTest(fmt::format("{} has no kernel for {}", name_.source, op.name()));
    return with_poisoned_gaps(std::move(kernel));
  }

 private:
  Json specs() const {
    return within(name_.source + ": LF_SPECS", [&] {
      Json specs = parse_json(library_.specs);
      if (!specs.is_array()) specs = Json::array({specs});
      for (Json& spec : specs) {
        spec["ops"] = word_list(required(spec, "ops"));
        const auto reference = optional_as<std::string>(spec, "reference", "");
        if (reference.starts_with(':')) spec["reference"] = "lib:" + name_.source + reference;
      }
      return specs;
    });
  }

  TargetName name_;
  const Library& library_;
  std::map<std::string, const LfKernel*> entries_;
  std::map<std::string, std::string> dispatched_;  // What is offered, and what is called for it.
};

}  // namespace

std::unique_ptr<Target> load_library_target(const std::string& name) {
  return std::make_unique<LibraryTarget>(parse_target_name(name));
}

}  // namespace layoutfuzz
