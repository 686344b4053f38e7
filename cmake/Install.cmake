# Programs find their files from their own place, so an installed prefix may be moved.

install(TARGETS trainlint DESTINATION bin)
install(TARGETS trainlint-worker DESTINATION libexec/trainlint)
install(DIRECTORY analyzer/driver/headers DESTINATION share/trainlint)
install(FILES rules/remedies/trainlint_remedies.h DESTINATION include)
install(FILES README.md DESTINATION share/doc/trainlint)
install(DIRECTORY docs DESTINATION share/doc/trainlint)
install(DIRECTORY ${PROJECT_BINARY_DIR}/share/man ${PROJECT_BINARY_DIR}/share/bash-completion
  ${PROJECT_BINARY_DIR}/share/zsh ${PROJECT_BINARY_DIR}/share/fish DESTINATION share)

set(CPACK_DEBIAN_PACKAGE_DEPENDS "libclang-common-22-dev, libstdc++-12-dev | libstdc++-dev")

if(TRAINLINT_LIBTORCH_INCLUDE MATCHES "^/usr/include/?$")
  # The system's LibTorch is found where it is.
  string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", libtorch-dev")
elseif(TRAINLINT_LIBTORCH_INCLUDE)
  # Some of LibTorch's headers include the fmt that comes with it.
  foreach(folder ATen c10 caffe2 fmt torch)
    if(EXISTS ${TRAINLINT_LIBTORCH_INCLUDE}/${folder})
      file(REAL_PATH ${TRAINLINT_LIBTORCH_INCLUDE}/${folder} real_folder)
      install(DIRECTORY ${real_folder}/ DESTINATION share/trainlint/libtorch/${folder}
        MESSAGE_NEVER)
    endif()
  endforeach()
  libtorch_licences(licences)
  if(licences)
    install(FILES ${licences} DESTINATION share/doc/trainlint/libtorch)
  else()
    install(CODE [[message(WARNING "LibTorch's licence was not found beside its headers. "
      "Before you pass this installation on, name it with -DTRAINLINT_LIBTORCH_LICENSE=FILE.")]])
  endif()
endif()

if(TRAINLINT_PORTABLE)
  include(cmake/packaging/Bundle.cmake)
  return()
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The trainlint developers" CACHE STRING "The package's maintainer")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS git)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
include(CPack)
