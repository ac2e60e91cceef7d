#include "support/elf_file.h"

#include <elf.h>

#include <algorithm>
#include <cstring>
#include <fstream>

namespace layoutfuzz {
namespace {

class ElfReader {
 public:
  explicit ElfReader(const std::filesystem::path& path) : file_(path, std::ios::binary) {
    std::error_code error;
    size_ = std::filesystem::file_size(path, error);
    if (error) return;
    const auto header = table<Elf64_Ehdr>(0, sizeof(Elf64_Ehdr));
    if (header.empty() || std::memcmp(header[0].e_ident, ELFMAG, SELFMAG) != 0 ||
        header[0].e_ident[EI_CLASS] != ELFCLASS64)
      return;
    sections = table<Elf64_Shdr>(header[0].e_shoff, header[0].e_shnum * sizeof(Elf64_Shdr));
    if (header[0].e_shstrndx < sections.size())
      section_names = contents<char>(sections[header[0].e_shstrndx]);
  }

  // Empty unless all of it lies in the file.
  template <class Entry>
  std::vector<Entry> table(std::uint64_t offset, std::uint64_t bytes) {
    if (offset > size_ || bytes > size_ - offset) return {};
    std::vector<Entry> entries(bytes / sizeof(Entry));
    file_.seekg(static_cast<std::streamoff>(offset));
    file_.read(reinterpret_cast<char*>(entries.data()),
               static_cast<std::streamsize>(entries.size() * sizeof(Entry)));
    return entries;
  }

  template <class Entry>
  std::vector<Entry> contents(const Elf64_Shdr& section) {
    return table<Entry>(section.sh_offset, section.sh_size);
  }

  std::vector<Elf64_Shdr> sections;
  std::vector<char> section_names;

 private:
  std::ifstream file_;
  std::uint64_t size_ = 0;
};

std::string string_at(const std::vector<char>& strings, std::uint64_t offset) {
  if (offset >= strings.size()) return "";
  return {&strings[offset], strnlen(&strings[offset], strings.size() - offset)};
}

}  // namespace

DynamicNames read_dynamic_names(const std::filesystem::path& library) {
  ElfReader elf(library);
  const std::vector<Elf64_Shdr>& sections = elf.sections;
  DynamicNames names;
  for (const Elf64_Shdr& section : sections) {
    if (section.sh_link >= sections.size()) continue;
    if (section.sh_type == SHT_DYNSYM) {
      const auto strings = elf.contents<char>(sections[section.sh_link]);
      for (const Elf64_Sym& symbol : elf.contents<Elf64_Sym>(section))
        names.symbols.push_back(string_at(strings, symbol.st_name));
    } else if (section.sh_type == SHT_DYNAMIC) {
      const auto strings = elf.contents<char>(sections[section.sh_link]);
      for (const Elf64_Dyn& entry : elf.contents<Elf64_Dyn>(section)) {
        if (entry.d_tag == DT_NEEDED) names.needed.push_back(string_at(strings, entry.d_un.d_val));
      }
    }
  }
  return names;
}

bool has_line_table(const std::filesystem::path& library) {
  const ElfReader elf(library);
  return std::ranges::any_of(elf.sections, [&](const Elf64_Shdr& section) {
    return string_at(elf.section_names, section.sh_name) == ".debug_line";
  });
}

}  // namespace layoutfuzz
