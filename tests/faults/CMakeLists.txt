# Programs that put the library through power loss, copying, failing calls and full disks.
add_library(fault_support OBJECT clock.c support.c)
target_link_libraries(fault_support PUBLIC mmbits_static)
target_link_options(fault_support INTERFACE "LINKER:--wrap=clock_gettime")

add_library(fault_calls OBJECT calls.c)
target_link_libraries(fault_calls PUBLIC mmbits_static Threads::Threads)
target_include_directories(fault_calls PRIVATE ${PROJECT_SOURCE_DIR}/libmmbits/src)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS calls.c)
file(READ calls.c source)
string(REGEX MATCHALL "\nWRAP[A-Z_]*.[^,]+, [a-z0-9_]+" wrappers "${source}")
list(TRANSFORM wrappers REPLACE ".*, " "LINKER:--wrap=")
target_link_options(fault_calls INTERFACE ${wrappers})

add_library(fault_models STATIC disk.c workload.c)
target_link_libraries(fault_models PUBLIC mmbits_static)

add_executable(power_loss power_loss.c reboot.c recording.c stage_syncs.c)
target_include_directories(power_loss PRIVATE
                           ${PROJECT_SOURCE_DIR}/libmmbits/src ${MMBITS_XXHASH_INCLUDE_DIRS})
target_link_options(power_loss PRIVATE
                    "LINKER:--wrap=mmb_discard_chunks,--wrap=mmb_clear_discarded")
target_link_libraries(power_loss PRIVATE fault_models fault_support fault_calls)

add_executable(lasting_damage lasting_damage.c)
target_link_libraries(lasting_damage PRIVATE fault_models fault_support fault_calls)

add_executable(live_copy live_copy.c)
target_link_libraries(live_copy PRIVATE fault_models fault_support fault_calls)

add_executable(count_syncs count_syncs.c)
target_link_libraries(count_syncs PRIVATE fault_support fault_calls)

add_executable(injection injection.c scenarios.c exact_scenarios.c follower_scenarios.c
               foreign_scenarios.c ring_scenarios.c static_scenarios.c writer_scenarios.c)
target_link_libraries(injection PRIVATE fault_support fault_calls)

add_executable(name_races name_races.c)
target_link_libraries(name_races PRIVATE fault_support fault_calls)

add_executable(full_disk full_disk.c)
target_link_libraries(full_disk PRIVATE fault_support)
