# Plain programs, since Criterion neither runs under ThreadSanitizer nor lets a forked child fail.
add_library(crash_support OBJECT support.c)
target_link_libraries(crash_support PUBLIC mmbits_static Threads::Threads)

add_library(crash_processes OBJECT intercept.c processes.c victim.c)
target_link_libraries(crash_processes PUBLIC mmbits_static)
foreach(call fcntl fstat fsync ftruncate linkat madvise posix_fallocate renameat2)
  target_link_options(crash_processes INTERFACE "LINKER:--wrap=${call}")
endforeach()

foreach(program share kill_writers kill_builds aftermath ring)
  add_executable(crash_${program} ${program}.c)
  target_link_libraries(crash_${program} PRIVATE crash_support crash_processes)
endforeach()

add_executable(crash_threads threads.c)
target_link_libraries(crash_threads PRIVATE crash_support)
if(MMBITS_SANITIZE MATCHES thread)
  target_compile_definitions(crash_threads PRIVATE WITH_THREAD_SANITIZER)
endif()
