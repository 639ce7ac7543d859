# Installs the libraries, and the files by which pkg-config and CMake find them under any prefix.
include(CMakePackageConfigHelpers)

# Plain flags rather than packages to find, so that users of the shared library need none of them.
set(static_flags ${MMBITS_DEPENDENCIES_STATIC_LDFLAGS} -pthread -lm)
target_link_libraries(mmbits_static PRIVATE "$<INSTALL_INTERFACE:${static_flags}>")
set_target_properties(mmbits_static PROPERTIES EXPORT_NAME static)

install(TARGETS mmbits mmbits_static EXPORT mmbits
        LIBRARY COMPONENT mmbits_runtime NAMELINK_COMPONENT mmbits_development
        ARCHIVE COMPONENT mmbits_development
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/mmbits TYPE INCLUDE COMPONENT mmbits_development)
install(FILES libmmbits.3 DESTINATION ${CMAKE_INSTALL_MANDIR}/man3 COMPONENT mmbits_development)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/mmbits)
write_basic_package_version_file(mmbits-config-version.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT mmbits NAMESPACE mmbits:: FILE mmbits-targets.cmake
        DESTINATION ${package_dir} COMPONENT mmbits_development)
file(CONFIGURE OUTPUT mmbits-config.cmake @ONLY CONTENT [[
# Where /lib is a link to /usr/lib, a package found through it would look for headers in /include.
set(_mmbits_targets "${CMAKE_CURRENT_LIST_DIR}/mmbits-targets.cmake")
if(_mmbits_targets MATCHES "^/lib(64)?/")
  get_filename_component(_mmbits_targets "${_mmbits_targets}" REALPATH)
endif()
include("${_mmbits_targets}")
unset(_mmbits_targets)
]])
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/mmbits-config.cmake
              ${CMAKE_CURRENT_BINARY_DIR}/mmbits-config-version.cmake
        DESTINATION ${package_dir} COMPONENT mmbits_development)

file(RELATIVE_PATH include_path ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
list(JOIN static_flags " " private_libs)
configure_file(mmbits.pc.in mmbits.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/mmbits.pc
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig COMPONENT mmbits_development)
