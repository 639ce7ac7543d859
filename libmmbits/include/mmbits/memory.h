/* Sets that are not files of their own: in a buffer, inside another file, or made in memory.
 *
 * Each is an mmb_set that can only be read, and is closed with mmb_close. It has no path, so
 * mmb_refresh never finds a replacement. */
#ifndef MMBITS_MEMORY_H
#define MMBITS_MEMORY_H

#include <mmbits/build.h>
#include <mmbits/foreign.h>
#include <mmbits/set.h>

/* Opens the bytes of an mmbits file, with the checks of mmb_open and of its queries. They must stay
 * as they are until the handle is closed. They are used where they lie if they start at a multiple
 * of 8, and are otherwise copied. Queries are fastest at a multiple of 64.
 *
 * A copy of a file that was not sealed is MMB_ERR_ABANDONED: mmb_save_buffer makes a good one.
 * Options that ask to write are MMB_ERR_ARGUMENT. On failure, *set is NULL. */
MMB_API mmb_status mmb_open_buffer(const void *data, size_t size, const mmb_open_options *options,
                                   mmb_set **set, mmb_error *err);

/* The same for `size` bytes of a regular file, from `offset` on; a size of 0 means up to its end.
 * They are mapped, or copied if the offset is no multiple of 8. `fd` may be closed afterwards. */
MMB_API mmb_status mmb_open_fd(int fd, uint64_t offset, uint64_t size,
                               const mmb_open_options *options, mmb_set **set, mmb_error *err);

/* As mmb_build_start and mmb_build_finish, for a set in memory. The set itself does not count
 * towards options->memory. Keys that exceed that spill, by default to mmb_temp_dir(). */
MMB_API mmb_status mmb_build_start_in_memory(const mmb_params *params,
                                             const mmb_build_options *options,
                                             mmb_builder **builder, mmb_error *err);
MMB_API mmb_status mmb_build_finish_in_memory(mmb_builder *builder, mmb_set **set, mmb_error *err);

/* As mmb_import_roaring_exact, for a set in memory. */
MMB_API mmb_status mmb_import_roaring_in_memory(const mmb_stream *roaring, mmb_key_rule keys,
                                                const mmb_build_options *options, mmb_set **set,
                                                mmb_error *err);

/* The calls below take any open mmbits sets, which other threads may go on using. The writers of a
 * live one wait meanwhile. A handle with MMB_OPEN_EXCLUSIVE is MMB_ERR_ARGUMENT. */

/* As mmb_merge, for a result in memory, which may outlive the inputs. An exact one is made for
 * speed: it has no checksums for mmb_verify to check, and until it is saved it may take more space
 * than a file would, up to 32 bytes a member. Like a query, the merge of an exact set does not
 * check again what a handle has checked before. */
MMB_API mmb_status mmb_merge_sets(mmb_set *const *inputs, size_t input_count,
                                  mmb_set_operation operation, const mmb_build_options *options,
                                  mmb_set **result, mmb_error *err);

/* The count of that result, as mmb_merge_wide_counts gives it, without making the set. */
MMB_API mmb_status mmb_merge_sets_count(mmb_set *const *inputs, size_t input_count,
                                        mmb_set_operation operation,
                                        const mmb_build_options *options, mmb_wide_count *count,
                                        mmb_error *err);

/* Publishes a checked copy of the set, as a build does. Unless it has stages, that is the very file
 * that its keys would build. An empty set needs MMB_BUILD_FORCE to replace one that has keys. */
MMB_API mmb_status mmb_save(mmb_set *set, const char *path, const mmb_build_options *options,
                            mmb_error *err);

/* Bytes that the library has allocated. After a failure it is all zeros. */
typedef struct mmb_buffer {
    uint8_t *data;
    size_t size;
    void *allocation; /* The library's own. */
} mmb_buffer;

/* Leaves it all zeros, and accepts that. */
MMB_API void mmb_buffer_free(mmb_buffer *buffer);

/* The bytes of the file that mmb_save would publish. */
MMB_API mmb_status mmb_save_buffer(mmb_set *set, const mmb_build_options *options,
                                   mmb_buffer *buffer, mmb_error *err);

/* The bytes that mmb_export_roaring would publish, or for MMB_ROARING64, mmb_export_roaring64. */
MMB_API mmb_status mmb_export_roaring_buffer(mmb_set *set, mmb_foreign_format format,
                                             const mmb_build_options *options, mmb_buffer *buffer,
                                             mmb_error *err);

#endif
