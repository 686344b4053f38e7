add_library(trainlint_project STATIC
  build_scripts.cpp cache.cpp compilation_database.cpp compile_flags.cpp configuration.cpp
  file_summary.cpp flag_source.cpp git.cpp hidden_training.cpp include_resolver.cpp installation.cpp
  lexer.cpp libtorch.cpp libtorch_users.cpp path_patterns.cpp plan.cpp root.cpp source_tree.cpp
  token_index.cpp unit_graph.cpp unit_links.cpp yaml.cpp)
target_link_libraries(trainlint_project PUBLIC trainlint_support trainlint_torch ${CMAKE_DL_LIBS})
