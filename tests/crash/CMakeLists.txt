# Plain programs, since Criterion neither runs under ThreadSanitizer nor lets a forked child fail.
add_library(crash_support OBJECT clock.c interrupt.c layout.c support.c)
target_link_libraries(crash_support PUBLIC mmbits_static Threads::Threads)
target_link_options(crash_support INTERFACE "LINKER:--wrap=clock_gettime")

add_library(crash_processes OBJECT intercept.c processes.c stores.c survivors.c victim.c)
target_link_libraries(crash_processes PUBLIC mmbits_static)
foreach(call fallocate fcntl fstat fstatfs fsync ftruncate linkat mmb_begin_stage
             mmb_stripe_lock_soon renameat2)
  target_link_options(crash_processes INTERFACE "LINKER:--wrap=${call}")
endforeach()

add_subdirectory(controls)

foreach(program kill_builds kill_steps overtaken ring)
  add_executable(crash_${program} ${program}.c)
  target_link_libraries(crash_${program} PRIVATE crash_support crash_processes)
endforeach()

# Builds crash_NAME on the library as it ships, and with it crash_NAME_control. Further arguments
# are libraries for both.
function(add_program_with_control name)
  set(program crash_${name})
  add_library(${program}_main OBJECT ${name}.c)
  target_link_libraries(${program}_main PRIVATE mmbits_static)
  add_executable(${program})
  add_executable(${program}_control)
  target_link_libraries(${program} PRIVATE ${program}_main crash_support ${ARGN})
  target_link_libraries(${program}_control PRIVATE
                        ${program}_main crash_support ${ARGN} crash_controls)
  add_dependencies(${program} ${program}_control)
endfunction()

foreach(program aftermath contest holders kill_writers share snapshot)
  add_program_with_control(${program} crash_processes)
endforeach()

add_program_with_control(threads)
if(MMBITS_SANITIZE MATCHES thread)
  target_compile_definitions(crash_threads_main PRIVATE WITH_THREAD_SANITIZER)
  target_link_options(crash_threads_main INTERFACE "LINKER:--wrap=mmap")
endif()
