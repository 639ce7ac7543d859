# The fuzz targets. tests/fuzz/run asks for libFuzzer; in any other build they replay files.
add_library(fuzz_support STATIC
            forged_directory.c forged_file.c forged_static.c line_options.c questions.c
            ring_samples.c)
target_include_directories(fuzz_support PUBLIC
                           ${PROJECT_SOURCE_DIR}/libmmbits/src ${MMBITS_XXHASH_INCLUDE_DIRS})
target_link_libraries(fuzz_support PUBLIC mmbits_static mmbits_text)
if(MMBITS_SANITIZE MATCHES fuzzer-no-link)
  target_link_options(fuzz_support INTERFACE -fsanitize=fuzzer)
else()
  target_sources(fuzz_support PRIVATE replay.c)
endif()

function(add_fuzz_target name)
  add_executable(fuzz_${name} ${name}.c ${ARGN})
  target_link_libraries(fuzz_${name} PRIVATE fuzz_support)
endfunction()

set(tools ${PROJECT_SOURCE_DIR}/tools/src)
add_fuzz_target(open snapshot.c)
add_fuzz_target(verify)
add_fuzz_target(dump ${tools}/output/hexdump.c ${tools}/output/style.c)
add_fuzz_target(exact exact_questions.c exact_sample.c immutable_checks.c immutable_forgery.c)
add_fuzz_target(static static_sample.c immutable_checks.c immutable_forgery.c)
add_fuzz_target(roaring)
add_fuzz_target(foreign_filter)
add_fuzz_target(ring_pages)
add_fuzz_target(ring_records)
add_fuzz_target(lines line_model.c key_checks.c)
add_fuzz_target(records)
add_fuzz_target(addresses address_model.c)
add_fuzz_target(hosts)
add_fuzz_target(advice)
add_fuzz_target(json json_model.c)

pkg_check_modules(MMBITS_JANSSON REQUIRED IMPORTED_TARGET jansson)
target_link_libraries(fuzz_json PRIVATE PkgConfig::MMBITS_JANSSON)

add_executable(forge_word forge_word.c)
target_include_directories(forge_word PRIVATE
                           ${PROJECT_SOURCE_DIR}/libmmbits/src ${MMBITS_XXHASH_INCLUDE_DIRS})
target_link_libraries(forge_word PRIVATE mmbits_static)
