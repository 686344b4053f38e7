cmake_minimum_required(VERSION 3.18)
project(train CXX)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)

set(LIBTORCH "" CACHE PATH "The folder of LibTorch's include and lib")
set(FLAGS "" CACHE STRING "More flags, as for a precompiled header")
add_executable(train src/main.cpp src/model.cpp)
target_include_directories(train SYSTEM PRIVATE
  ${LIBTORCH}/include ${LIBTORCH}/include/torch/csrc/api/include)
target_compile_options(train PRIVATE ${FLAGS})
target_link_directories(train PRIVATE ${LIBTORCH}/lib)
target_link_libraries(train PRIVATE torch torch_cpu c10)
