# These objects define all that their namesakes in the static library do, so those are not linked.
set(library ${PROJECT_SOURCE_DIR}/libmmbits/src)
file(GLOB changers CONFIGURE_DEPENDS ${library}/kinds/*/change.c)
set(compiled_again
    ${changers} ${library}/core/workspaces.c ${library}/sets/follower.c ${library}/store/sync.c)
set_source_files_properties(${compiled_again} PROPERTIES
                            COMPILE_OPTIONS "-include;${CMAKE_CURRENT_SOURCE_DIR}/stand_in.h")

add_library(crash_controls OBJECT guards.c ${compiled_again})
target_include_directories(crash_controls PRIVATE ${library} ${MMBITS_XXHASH_INCLUDE_DIRS})
target_link_libraries(crash_controls PUBLIC mmbits_static)
foreach(call mmb_lock_take mmb_settle_count mmb_slot_take mmb_stripe_take_over mmb_writer_open)
  target_link_options(crash_controls INTERFACE "LINKER:--wrap=${call}")
endforeach()
