# What the portable build installs so that it needs nothing of the host, and the licences.

# Clang's own headers, without the large ones for other processors.
install(DIRECTORY ${CLANG_RESOURCE_DIR}/include DESTINATION share/trainlint/clang MESSAGE_NEVER
  REGEX "/(arm_|altivec|hexagon|hvx_|l[a]?sx|opencl|ppc_wrappers|riscv|vecintrin|velintrin|wasm)[^/]*$"
  EXCLUDE PATTERN omp.h EXCLUDE)
# Conda has only a link to it there, and the host's is in a folder that only GCC searches.
install(FILES ${TRAINLINT_PORTABLE}/include/omp.h DESTINATION share/trainlint/clang/include)

# The standard headers for a host that has none for C++20.
file(GLOB libstdcxx ${TRAINLINT_PORTABLE}/lib/gcc/x86_64-conda-linux-gnu/*/include/c++)
set(standard share/trainlint/standard)
install(DIRECTORY ${libstdcxx}/ DESTINATION ${standard}/c++ MESSAGE_NEVER
  REGEX "/c\\+\\+/(x86_64-conda-linux-gnu|ext/pb_ds)$" EXCLUDE)
install(DIRECTORY ${libstdcxx}/x86_64-conda-linux-gnu/ DESTINATION ${standard}/c++ MESSAGE_NEVER)
install(DIRECTORY ${TRAINLINT_SYSROOT}/usr/include/ DESTINATION ${standard}/c MESSAGE_NEVER
  # Netfilter has names that differ only in case, which some file systems cannot hold.
  REGEX "/usr/include/(drm|finclude|perf|rdma|sound|video|xen|linux/netfilter[^/]*)$" EXCLUDE)

set(licences share/doc/trainlint/licenses)
set(kept ${TRAINLINT_PORTABLE}/licenses)
install(FILES ${CMAKE_CURRENT_LIST_DIR}/NOTICE DESTINATION ${licences})
foreach(package cli11 fmt nlohmann_json zlib zstd)
  install(DIRECTORY ${kept}/${package} DESTINATION ${licences})
endforeach()
install(DIRECTORY ${kept}/llvmdev/llvm ${kept}/clangdev/clang
  ${TRAINLINT_SYSROOT}/usr/share/licenses/glibc DESTINATION ${licences})
# GCC's packages hold only the exception, and Linux's no licence, so the texts come from others.
install(FILES ${kept}/binutils/COPYING3
  ${TRAINLINT_PORTABLE}/share/licenses/libstdc++/RUNTIME.LIBRARY.EXCEPTION
  DESTINATION ${licences}/gcc)
install(FILES ${TRAINLINT_SYSROOT}/usr/share/licenses/glibc/COPYING DESTINATION ${licences}/linux)
