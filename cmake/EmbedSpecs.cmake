# Script mode: writes OUTPUT, a C++ file that holds the spec files of SPEC_DIR.
file(GLOB specs RELATIVE "${SPEC_DIR}" "${SPEC_DIR}/*.json")
set(entries "")
foreach(spec IN LISTS specs)
  file(READ "${SPEC_DIR}/${spec}" text)
  string(APPEND entries "    {\"${spec}\", R\"layoutfuzz(${text})layoutfuzz\"},\n")
endforeach()
file(WRITE "${OUTPUT}" "#include \"generators/spec/bundled_specs.h\"\n\n"
  "std::vector<layoutfuzz::SpecFile> layoutfuzz::bundled_specs() {\n  return {\n${entries}  };\n}\n")
