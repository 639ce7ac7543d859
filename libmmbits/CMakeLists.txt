# xxHash is compiled inline, so only its header is needed.
pkg_check_modules(MMBITS_XXHASH REQUIRED libxxhash>=0.8.1)
pkg_check_modules(MMBITS_DEPENDENCIES REQUIRED IMPORTED_TARGET GLOBAL lmdb libmd libmurmurhash)

# src/ring/pages.c knows the file format of LMDB 0.9, whose development branch is numbered 0.9.70.
# The header is asked, since some builds of LMDB come with a pkg-config file made by hand.
set(last_lmdb_patch 70)
include(CheckCSourceCompiles)
set(CMAKE_REQUIRED_INCLUDES ${MMBITS_DEPENDENCIES_INCLUDE_DIRS})
unset(MMBITS_LMDB_IS_0_9 CACHE)
set(CMAKE_REQUIRED_QUIET ON)
check_c_source_compiles("
  #include <lmdb.h>
  #if MDB_VERSION_MAJOR != 0 || MDB_VERSION_MINOR != 9 || MDB_VERSION_PATCH > ${last_lmdb_patch}
  #error
  #endif
  int main(void) { return 0; }" MMBITS_LMDB_IS_0_9)
if(NOT MMBITS_LMDB_IS_0_9)
  message(FATAL_ERROR "mmbits needs liblmdb 0.9, and the compiler finds no lmdb.h of that series "
          "(pkg-config reports LMDB ${MMBITS_DEPENDENCIES_lmdb_VERSION}). LMDB 1.0 and its "
          "forerunner mdb.master3, which calls itself 0.9.90, have another file format. Point "
          "PKG_CONFIG_PATH at the lmdb.pc of a 0.9, in a new build folder.")
endif()

file(GLOB sources CONFIGURE_DEPENDS
     src/core/*.c src/spill/*.c src/format/*.c src/store/*.c src/sets/*.c src/counter/*.c
     src/ring/*.c src/kinds/*.c src/kinds/*/*.c)
add_library(mmbits_objects OBJECT ${sources} src/simd/cells.c src/simd/dispatch.c src/simd/scalar.c)

if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  target_sources(mmbits_objects PRIVATE src/simd/avx2.c src/simd/avx512.c)
  set_source_files_properties(src/simd/avx2.c PROPERTIES COMPILE_OPTIONS "-mavx2")
  set_source_files_properties(src/simd/avx512.c PROPERTIES
                              COMPILE_OPTIONS "-mavx512f;-mavx512bw;-mavx512dq")
else()
  target_sources(mmbits_objects PRIVATE src/simd/neon.c)
endif()
set_source_files_properties(src/kinds/bloom/sizing.c PROPERTIES COMPILE_OPTIONS -ffp-contract=off)

target_compile_options(mmbits_objects PRIVATE -fno-plt)
set_target_properties(mmbits_objects PROPERTIES
                      POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
target_include_directories(mmbits_objects PRIVATE include src ${MMBITS_XXHASH_INCLUDE_DIRS})
target_link_libraries(mmbits_objects PRIVATE PkgConfig::MMBITS_DEPENDENCIES)
target_compile_definitions(mmbits_objects PRIVATE
                           MMB_VERSION="${PROJECT_VERSION}" MMB_LAST_LMDB_PATCH=${last_lmdb_patch})

add_library(mmbits SHARED $<TARGET_OBJECTS:mmbits_objects>)
add_library(mmbits_static STATIC $<TARGET_OBJECTS:mmbits_objects>)
add_library(mmbits::mmbits ALIAS mmbits)
add_library(mmbits::static ALIAS mmbits_static)
foreach(library mmbits mmbits_static)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME mmbits)
  target_include_directories(${library} PUBLIC
                             $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
  target_link_libraries(${library} PRIVATE
                        "$<BUILD_INTERFACE:PkgConfig::MMBITS_DEPENDENCIES;Threads::Threads;m>")
endforeach()

set(version_script ${CMAKE_CURRENT_SOURCE_DIR}/libmmbits.map)
set_target_properties(mmbits PROPERTIES
                      VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
                      LINK_DEPENDS ${version_script})
target_link_options(mmbits PRIVATE "LINKER:--version-script=${version_script}")

if(MMBITS_INSTALL)
  include(install.cmake)
endif()
