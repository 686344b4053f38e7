# Clang, LLVM and fmt for the portable build, which needs only glibc at run time.

# conda-forge's CMake targets for the archives lead back to the shared LLVM. lld takes the members
# that it needs from the files in any order.
file(GLOB CLANG_CPP_LIBRARY ${LLVM_LIBRARY_DIR}/libclang*.a)
file(GLOB LLVM_LIBRARY ${LLVM_LIBRARY_DIR}/libLLVM*.a)
list(APPEND LLVM_LIBRARY ${LLVM_LIBRARY_DIR}/libz.a ${LLVM_LIBRARY_DIR}/libzstd.a
  Threads::Threads ${CMAKE_DL_LIBS} -lrt)

# conda-forge has no static fmt, and its header-only mode would slow the compiling of every file.
add_library(static_fmt STATIC ${CMAKE_CURRENT_LIST_DIR}/static_fmt.cpp)
target_include_directories(static_fmt SYSTEM PUBLIC ${TRAINLINT_PORTABLE}/include)
add_library(fmt::fmt ALIAS static_fmt)
