add_library(trainlint_torch STATIC
  layers.cpp operators.cpp properties.cpp runtime.cpp
  table/arithmetic.cpp table/linear_algebra.cpp table/network.cpp table/storage.cpp)
target_link_libraries(trainlint_torch PUBLIC trainlint_base)
