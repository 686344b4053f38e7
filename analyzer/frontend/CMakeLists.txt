add_library(trainlint_frontend STATIC
  body_lowering.cpp
  declarations.cpp
  expressions.cpp
  intact.cpp
  library_types.cpp
  lowering.cpp
  name_lookup.cpp
  node_builders.cpp
  recovery/expressions.cpp
  recovery/lost_code.cpp
  recovery/names.cpp
  recovery/statements.cpp
  recovery/tokens.cpp
  statements.cpp
  token_recorder.cpp
  unit_builder.cpp)
target_link_libraries(trainlint_frontend PUBLIC trainlint_ir ${CLANG_CPP_LIBRARY})
