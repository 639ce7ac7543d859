# The programs that link a peer. Peers get every instruction of this CPU, and are inlined where they
# can be; mmbits is the shared library, as it is shipped.
enable_language(CXX)

add_library(bench_boost OBJECT boost_bloom.cpp)
target_compile_features(bench_boost PRIVATE cxx_std_17)
# g++ 12 warns of its own AVX-512 header.
target_compile_options(bench_boost PRIVATE -march=native
                       "$<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized;-Wno-uninitialized>")
target_include_directories(bench_boost SYSTEM PRIVATE ${MMBITS_PEERS}/include)
target_link_libraries(bench_boost PRIVATE mmbits)

add_executable(bench_bloom_query bloom_query.c)
target_link_libraries(bench_bloom_query PRIVATE bench_boost mmbits bloom)

add_executable(bench_bloom_build bloom_build.c)
target_link_libraries(bench_bloom_build PRIVATE bench_boost mmbits Threads::Threads)

add_executable(bench_roaring roaring.c)
target_compile_options(bench_roaring PRIVATE -march=native)
target_include_directories(bench_roaring SYSTEM PRIVATE ${MMBITS_PEERS}/include)
target_link_libraries(bench_roaring PRIVATE mmbits ${MMBITS_PEERS}/lib/libroaring.so)
