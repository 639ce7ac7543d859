# The fuzz targets. tests/fuzz/run asks for libFuzzer; in any other build they replay files.
function(add_fuzz_target name)
  add_executable(fuzz_${name} ${name}.c ${ARGN})
  target_include_directories(fuzz_${name} PRIVATE
                             ${PROJECT_SOURCE_DIR}/libmmbits/src ${MMBITS_XXHASH_INCLUDE_DIRS})
  target_link_libraries(fuzz_${name} PRIVATE mmbits_static mmbits_text)
  if(MMBITS_SANITIZE MATCHES fuzzer-no-link)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  else()
    target_sources(fuzz_${name} PRIVATE replay.c)
  endif()
endfunction()

set(tools ${PROJECT_SOURCE_DIR}/tools/src)
add_fuzz_target(open specimen.c questions.c)
add_fuzz_target(verify specimen.c questions.c)
add_fuzz_target(dump specimen.c questions.c ${tools}/hexdump.c ${tools}/style.c)
add_fuzz_target(roaring)
add_fuzz_target(foreign_filter)
add_fuzz_target(ring_pages ring_samples.c)
add_fuzz_target(ring_records ring_samples.c)
add_fuzz_target(lines line_model.c key_checks.c)
add_fuzz_target(records)

add_executable(forge_word forge_word.c)
target_include_directories(forge_word PRIVATE
                           ${PROJECT_SOURCE_DIR}/libmmbits/src ${MMBITS_XXHASH_INCLUDE_DIRS})
target_link_libraries(forge_word PRIVATE mmbits_static)
