# xxHash is compiled inline, so only its header is needed.
pkg_check_modules(MMBITS_XXHASH REQUIRED libxxhash>=0.8.0)
pkg_check_modules(MMBITS_DEPENDENCIES REQUIRED IMPORTED_TARGET GLOBAL lmdb libmd libmurmurhash)

file(GLOB sources CONFIGURE_DEPENDS
     src/core/*.c src/spill/*.c src/format/*.c src/store/*.c src/sets/*.c src/counter/*.c
     src/ring/*.c src/foreign/*.c)
add_library(mmbits_objects OBJECT ${sources} src/simd/cells.c src/simd/dispatch.c src/simd/scalar.c)

if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  target_sources(mmbits_objects PRIVATE src/simd/avx2.c src/simd/avx512.c)
  set_source_files_properties(src/simd/avx2.c PROPERTIES COMPILE_OPTIONS "-mavx2")
  set_source_files_properties(src/simd/avx512.c PROPERTIES
                              COMPILE_OPTIONS "-mavx512f;-mavx512bw;-mavx512dq")
else()
  target_sources(mmbits_objects PRIVATE src/simd/neon.c)
endif()
set_source_files_properties(src/format/sizing.c PROPERTIES COMPILE_OPTIONS -ffp-contract=off)

target_compile_options(mmbits_objects PRIVATE -fno-plt)
set_target_properties(mmbits_objects PROPERTIES
                      POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
target_include_directories(mmbits_objects PRIVATE include src ${MMBITS_XXHASH_INCLUDE_DIRS})
target_link_libraries(mmbits_objects PRIVATE PkgConfig::MMBITS_DEPENDENCIES)
target_compile_definitions(mmbits_objects PRIVATE MMB_VERSION="${PROJECT_VERSION}")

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
