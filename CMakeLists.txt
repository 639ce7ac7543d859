cmake_minimum_required(VERSION 3.20)
project(mmbits VERSION 0.2.0 LANGUAGES C
        DESCRIPTION "Bitmaps and Bloom filters in memory-mapped files")

if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux"
   OR NOT CMAKE_SIZEOF_VOID_P EQUAL 8
   OR NOT CMAKE_C_BYTE_ORDER STREQUAL "LITTLE_ENDIAN"
   OR NOT CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|aarch64)$")
  message(FATAL_ERROR "mmbits needs 64-bit little-endian Linux on x86-64 or AArch64")
endif()

string(COMPARE EQUAL "${CMAKE_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}" top_level)
option(MMBITS_TOOLS "Build the mmbits command" ${top_level})
option(MMBITS_INSTALL "Make install rules" ${top_level})
option(MMBITS_PYTHON "Build the Python module" OFF)
option(MMBITS_TESTS "Build the tests, or with PLAIN those that need only the library" OFF)
option(MMBITS_BENCH "Build the benchmark's programs" OFF)
option(MMBITS_WERROR "Treat warnings as errors" OFF)
set(MMBITS_SANITIZE "" CACHE STRING "Sanitizers to build with, as for -fsanitize=")

# These reach beyond this folder, so they are a parent project's to choose.
if(top_level)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
endif()
if(MMBITS_INSTALL)
  include(GNUInstallDirs)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

add_compile_definitions(_GNU_SOURCE)
add_compile_options(
  -Wall -Wextra -Wshadow -Wconversion -Wformat=2 -Wundef -Wvla
  "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wmissing-prototypes>")
if(MMBITS_WERROR)
  add_compile_options(-Werror)
endif()
if(MMBITS_SANITIZE)
  add_compile_options(-fsanitize=${MMBITS_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${MMBITS_SANITIZE})
endif()

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)

add_subdirectory(libmmbits)
if(MMBITS_TOOLS)
  add_subdirectory(tools)
endif()
if(MMBITS_PYTHON)
  add_subdirectory(libmmbits/python)
endif()
if(MMBITS_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(MMBITS_BENCH)
  add_subdirectory(tests/bench)
endif()
if(top_level AND MMBITS_INSTALL)
  include(tools/package.cmake)
endif()
