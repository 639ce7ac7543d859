# tests/run builds these programs and runs them, along with the suites that need no compiling.
add_subdirectory(crash)
add_subdirectory(faults)

add_executable(show_limits cli/show_limits.c)
target_link_libraries(show_limits PRIVATE mmbits)

add_executable(tour musl/tour.c)
target_link_libraries(tour PRIVATE mmbits_static Threads::Threads)

if(MMBITS_TESTS STREQUAL "PLAIN")
  return()
endif()

pkg_check_modules(CRITERION REQUIRED IMPORTED_TARGET criterion)

file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.c)
add_executable(unit_tests ${unit_sources})
# White-box tests include the library's private headers.
target_include_directories(unit_tests PRIVATE ${PROJECT_SOURCE_DIR}/libmmbits/src)
target_link_libraries(unit_tests PRIVATE mmbits_static PkgConfig::CRITERION Threads::Threads m)
add_test(NAME unit COMMAND unit_tests)

include(unit/simde/CMakeLists.txt OPTIONAL)
add_subdirectory(fuzz)
