add_library(trainlint_handover STATIC handover.cpp)
target_link_libraries(trainlint_handover PUBLIC trainlint_support)

# A plugin must share its Clang with its host, and the portable build has a private one.
if(TRAINLINT_PORTABLE)
  return()
endif()

add_library(trainlint_host_compiler STATIC host_compiler.cpp)
target_link_libraries(trainlint_host_compiler PUBLIC trainlint_pipeline trainlint_clang ${CMAKE_DL_LIBS})

# add_plugin(NAME SOURCE LIBRARY...) makes lib/trainlint/NAME.so.
function(add_plugin name source)
  add_library(${name} MODULE ${source})
  target_link_libraries(${name} PRIVATE ${ARGN} trainlint_clang)
  # A plugin registers itself as it loads. Its symbols must not replace those of its host.
  target_link_options(${name} PRIVATE LINKER:--exclude-libs,ALL)
  set_target_properties(${name} PROPERTIES PREFIX "" VISIBILITY_INLINES_HIDDEN ON
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/trainlint)
  add_dependencies(${name} trainlint-worker)
  install(TARGETS ${name} DESTINATION lib/trainlint)
endfunction()

add_plugin(clangd-plugin clangd_plugin.cpp trainlint_handover trainlint_frontend)
add_plugin(clang-plugin compiler_plugin.cpp trainlint_host_compiler)

find_path(CLANG_TIDY_HEADERS clang-tidy/ClangTidyModule.h PATHS ${LLVM_INCLUDE_DIRS} NO_DEFAULT_PATH)
if(CLANG_TIDY_HEADERS)
  add_plugin(clang-tidy-module tidy_module.cpp trainlint_host_compiler)
else()
  message(WARNING "This LLVM has no clang-tidy headers, so the clang-tidy module is not built.")
endif()
