if(LAYOUTFUZZ_ENGINE)
  layoutfuzz_library(layoutfuzz_targets FOLDERS . LINKS layoutfuzz_oracles)
  if(LAYOUTFUZZ_PYTHON)
    layoutfuzz_library(layoutfuzz_python_targets FOLDERS python
                       LINKS layoutfuzz_targets Python::Module "${LAYOUTFUZZ_TORCH_LIB}/libtorch_python.so")
    target_compile_options(layoutfuzz_python_targets PRIVATE -fvisibility=hidden)
  endif()
endif()
