# The headers and a relocatable package for find_package; `cpack` puts the same files in an archive.
include(CMakePackageConfigHelpers)
set(package_dir "${CMAKE_INSTALL_DATADIR}/cmake/protovq")

write_basic_package_version_file(protovqConfigVersion.cmake COMPATIBILITY SemanticVersion ARCH_INDEPENDENT)
install(TARGETS protovq EXPORT protovqTargets FILE_SET HEADERS)
install(EXPORT protovqTargets NAMESPACE protovq:: DESTINATION "${package_dir}")
install(FILES cmake/protovqConfig.cmake cmake/protovqCompiler.cmake "${PROJECT_BINARY_DIR}/protovqConfigVersion.cmake"
        DESTINATION "${package_dir}")
install(FILES LICENSE DESTINATION "${CMAKE_INSTALL_DATADIR}/doc/protovq")

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_FILE_NAME "protovq-${PROJECT_VERSION}")
  set(CPACK_SOURCE_GENERATOR TGZ)
  set(CPACK_SOURCE_IGNORE_FILES "/[.]git/" "^${PROJECT_SOURCE_DIR}/build[^/]*/")
  include(CPack)
endif()
