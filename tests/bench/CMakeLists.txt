# The programs that tests/bench/run drives. Each .c file here is one: NAME.c gives bench_NAME.
file(GLOB bench_sources CONFIGURE_DEPENDS *.c)
foreach(source IN LISTS bench_sources)
  cmake_path(GET source STEM name)
  add_executable(bench_${name} ${source})
  target_link_libraries(bench_${name} PRIVATE mmbits)
endforeach()

pkg_check_modules(MEMCACHED REQUIRED IMPORTED_TARGET libmemcached)
target_link_libraries(bench_ring PRIVATE PkgConfig::MEMCACHED)
set(MMBITS_PEERS "" CACHE PATH "The folder that tests/bench/install-peers filled")
if(MMBITS_PEERS)
  add_subdirectory(peers)
endif()
