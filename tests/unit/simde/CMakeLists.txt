# The AVX-512 kernels again, over SIMDe's portable intrinsics and under another name. SIMDe leans on
# signed overflow and on warnings that are not ours to fix.
add_library(emulated_avx512 OBJECT ${PROJECT_SOURCE_DIR}/libmmbits/src/simd/avx512.c)
target_include_directories(emulated_avx512 SYSTEM BEFORE PRIVATE ${CMAKE_CURRENT_LIST_DIR})
target_include_directories(emulated_avx512 PRIVATE
                           ${PROJECT_SOURCE_DIR}/libmmbits/src ${PROJECT_SOURCE_DIR}/libmmbits/include)
target_compile_definitions(emulated_avx512 PRIVATE
                           mmb_avx512_kernels=emulated_avx512_kernels)
target_compile_options(emulated_avx512 PRIVATE -Wno-psabi -fno-sanitize=undefined)
set_target_properties(emulated_avx512 PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
target_link_libraries(unit_tests PRIVATE emulated_avx512)
