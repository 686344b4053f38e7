add_library(trainlint_lsp STATIC
  background.cpp clangd_process.cpp compile_command.cpp document.cpp graft.cpp job.cpp marks.cpp
  message.cpp plugin_server.cpp positions.cpp relay.cpp shortcut.cpp stream.cpp workspace.cpp)
target_link_libraries(trainlint_lsp PUBLIC trainlint_fix trainlint_handover)

add_executable(trainlint-clangd main.cpp)
target_link_libraries(trainlint-clangd PRIVATE trainlint_lsp)
add_dependencies(trainlint-clangd trainlint-worker)
if(TARGET clangd-plugin)
  add_dependencies(trainlint-clangd clangd-plugin)
endif()
install(TARGETS trainlint-clangd DESTINATION bin)
