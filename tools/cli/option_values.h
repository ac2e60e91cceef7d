// The values that have a syntax of their own and no reader elsewhere. Each throws an InputError.
#pragma once

#include "tools/cli/option.h"
#include "tools/cli/run_config.h"

namespace layoutfuzz {

// Whether `text` is the second of the only two words that it may be.
bool is_second_of(const std::string& text, const std::string& first, const std::string& second);

Dims parse_shape(const std::string& text);
std::vector<LayoutClass> parse_timed_layouts(const std::vector<std::string>& names);
tile::Isa parse_arch(const std::string& text);
ExportForm parse_export_form(const std::string& text);
CampaignRenderer parse_report_format(const std::string& text);

// "ARG=VALUE"
void add_argument(BenchOptions& options, const std::string& text);
// "NAME=VALUE", or an object of them.
void add_variable(Route& route, const std::string& text);
void add_variables(Route& route, const Json& object);

// A reference's file is looked for in the origin's folder, then in the working directory.
void add_specs(TargetOptions& options, Json specs, const Origin& origin);
void add_reference(TargetOptions& options, const std::string& text);
void add_references(TargetOptions& options, const Json& object, const Origin& origin);
void add_spec_file(TargetOptions& options, const std::filesystem::path& file);
void add_operator_list(TargetOptions& options, const std::filesystem::path& file);

// These take a relative path from `folder`. A target or a module may hold none.
std::string path_from(const std::filesystem::path& folder, const std::string& path);
std::string code_from(const std::filesystem::path& folder, const std::string& code);

}  // namespace layoutfuzz
