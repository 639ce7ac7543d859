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

add_executable(bench_queries queries.c)
target_link_libraries(bench_queries PRIVATE bench_boost mmbits bloom)

add_executable(bench_bloom_build bloom_build.c)
target_link_libraries(bench_bloom_build PRIVATE bench_boost mmbits Threads::Threads)

foreach(name IN ITEMS intersect roaring roaring_file value_lookups)
  add_executable(bench_${name} ${name}.c)
  target_compile_options(bench_${name} PRIVATE -march=native)
  target_include_directories(bench_${name} SYSTEM PRIVATE ${MMBITS_PEERS}/include)
  target_link_libraries(bench_${name} PRIVATE mmbits ${MMBITS_PEERS}/lib/libroaring.so)
endforeach()

pkg_check_modules(MAXMINDDB REQUIRED IMPORTED_TARGET libmaxminddb)
add_executable(bench_address_lookups address_lookups.c)
target_link_libraries(bench_address_lookups PRIVATE mmbits PkgConfig::MAXMINDDB)
