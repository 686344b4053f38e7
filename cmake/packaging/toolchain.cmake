# The portable build's compiler: conda-forge's Clang, with glibc 2.28 as its system root.
# './dev package' makes that environment and names it in TRAINLINT_PORTABLE.

list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES TRAINLINT_PORTABLE)
set(TRAINLINT_SYSROOT ${TRAINLINT_PORTABLE}/x86_64-conda-linux-gnu/sysroot)
set(CMAKE_C_COMPILER ${TRAINLINT_PORTABLE}/bin/clang)
set(CMAKE_CXX_COMPILER ${TRAINLINT_PORTABLE}/bin/clang++)
set(CMAKE_PREFIX_PATH ${TRAINLINT_PORTABLE})

# The default configuration would put the environment on each program's search path.
set(CMAKE_C_FLAGS_INIT
  "--no-default-config \"--sysroot=${TRAINLINT_SYSROOT}\" -ffunction-sections -fdata-sections")
set(CMAKE_CXX_FLAGS_INIT ${CMAKE_C_FLAGS_INIT})
set(CMAKE_SKIP_RPATH ON)
set(CMAKE_INSTALL_LIBDIR lib)

# The collector keeps the shared libgcc, since the program's exceptions unwind through its hooks.
set(CMAKE_MODULE_LINKER_FLAGS_INIT "-fuse-ld=lld -Wl,--gc-sections,--as-needed")
set(CMAKE_EXE_LINKER_FLAGS_INIT "${CMAKE_MODULE_LINKER_FLAGS_INIT} -static-libstdc++ -static-libgcc")
