# Script mode: writes OUTPUT, a C++ file that holds the text of FILES.
set(branches "")
foreach(path IN LISTS FILES)
  file(READ "${path}" text)
  get_filename_component(name "${path}" NAME)
  string(APPEND branches "  if (name == \"${name}\") return R\"layoutfuzz(${text})layoutfuzz\";\n")
endforeach()
file(WRITE "${OUTPUT}" "#include \"reports/render/assets.h\"\n\n"
  "std::string_view layoutfuzz::asset(std::string_view name) {\n${branches}  return {};\n}\n")
