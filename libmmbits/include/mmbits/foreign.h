/* Other tools' files: Roaring bitmaps, which are converted, and DCSO and Guava Bloom filters, which
 * cannot be without their keys, and so are read as they are.
 *
 * None of these formats has a checksum. Their structure is checked strictly, but a changed bit
 * within a filter cannot be seen. */
#ifndef MMBITS_FOREIGN_H
#define MMBITS_FOREIGN_H

#include <mmbits/build.h>
#include <mmbits/set.h>

typedef enum mmb_foreign_format {
    MMB_UNKNOWN_FORMAT = 0,
    MMB_ROARING = 1,   /* The portable serialisation of 32-bit values. */
    MMB_DCSO = 2,      /* Of the `bloom` command, and of flor. */
    MMB_GUAVA = 3,     /* Of BloomFilter.writeTo. */
    MMB_ROARING64 = 4, /* The portable extension to 64-bit values. */
} mmb_foreign_format;

/* "roaring", "roaring64", "dcso" or "guava"; NULL for anything else. */
MMB_API const char *mmb_foreign_format_name(mmb_foreign_format format);

/* What a file that starts with these bytes claims to be. No format here has a sure magic, so this
 * goes by whether a header makes sense. It needs MMB_FOREIGN_MAGIC_SIZE bytes, or the whole file.
 */
MMB_API mmb_foreign_format mmb_foreign_format_of(const void *bytes, size_t size);
#define MMB_FOREIGN_MAGIC_SIZE 48

/* From the same bytes, the size of a DCSO or Guava filter, less any data attached to the former;
 * otherwise 0. A program that decompresses a filter need keep no more than this. */
MMB_API uint64_t mmb_foreign_declared_size(const void *bytes, size_t size,
                                           bool *allows_attached_data);

/* The traits of the kind that reads this format as it is; NULL if there is none. */
MMB_API const mmb_traits *mmb_foreign_traits(mmb_foreign_format format);

/* Bytes that are read once, in order. */
typedef struct mmb_stream {
    const char *name; /* For messages. */
    /* Stores up to `size` bytes and returns how many: 0 at the end, or -1 with errno set. */
    int64_t (*read)(void *context, void *bytes, size_t size);
    void *context;
} mmb_stream;

/* Publishes a bitmap of the default span, as a build does, in a few MiB of memory. `keys` is
 * MMB_KEYS_INT, which is the default, MMB_KEYS_UINT or MMB_KEYS_IP. Whatever departs from the
 * format is MMB_ERR_DAMAGED. Another format is MMB_ERR_FOREIGN, and so is 64-bit Roaring. */
MMB_API mmb_status mmb_import_roaring(const char *path, const mmb_stream *roaring,
                                      mmb_key_rule keys, const mmb_build_options *options,
                                      mmb_error *err);

/* The same, but it publishes an exact set, and takes Roaring of either width. For 64-bit Roaring
 * the default is MMB_KEYS_UINT, and a value that another rule cannot hold is MMB_ERR_RANGE. */
MMB_API mmb_status mmb_import_roaring_exact(const char *path, const mmb_stream *roaring,
                                            mmb_key_rule keys, const mmb_build_options *options,
                                            mmb_error *err);

/* Publishes the members of a bitmap or exact set as 32-bit Roaring, with each container in its
 * smallest form, in a few MiB of memory. A bitmap's writers wait meanwhile. The key rule must be
 * int, uint or ip. A member outside 0 to 2^32-1 is MMB_ERR_RANGE, and so is an IPv6 address. Only
 * MMB_BUILD_FORCE replaces a file that is not valid Roaring of the same width. */
MMB_API mmb_status mmb_export_roaring(const char *path, const char *set_path,
                                      const mmb_build_options *options, mmb_error *err);

/* The same as 64-bit Roaring, whose values are from 0 to 2^64-1. */
MMB_API mmb_status mmb_export_roaring64(const char *path, const char *set_path,
                                        const mmb_build_options *options, mmb_error *err);

/* A DCSO or Guava filter, mapped and read-only. Threads may share it. mmb_open takes these too, so
 * this is for one whose funnel is unknown, or which needs another name in messages. */
typedef struct mmb_foreign mmb_foreign;

typedef struct mmb_foreign_options {
    uint32_t struct_size;
    /* Neither format records how a key becomes bytes. MMB_KEYS_BYTES is right for DCSO and for
     * Guava's UTF-8 string funnel. MMB_KEYS_INT or MMB_KEYS_UINT is Guava's long funnel. The
     * default is bytes, but asks Guava's about a key that spells an integer in both ways, at twice
     * the error rate.
     *
     * MMB_KEYS_HEX is for either's digests. It asks in lower and in upper case, at twice the error
     * rate; a UUID with hyphens is asked without them too, at four times. */
    mmb_key_rule keys;
    const char *name; /* For messages. NULL: the path. */
} mmb_foreign_options;
#define MMB_FOREIGN_OPTIONS_INIT MMB_SIZED(mmb_foreign_options)

/* The file must not be compressed. Once it is truncated, or overwritten by a filter of another size
 * or hash count, queries fail with MMB_ERR_REPLACED. After any other overwrite they may answer from
 * the new one. On failure, *filter is NULL. */
MMB_API mmb_status mmb_foreign_open(const char *path, const mmb_foreign_options *options,
                                    mmb_foreign **filter, mmb_error *err);
/* Accepts NULL. */
MMB_API void mmb_foreign_close(mmb_foreign *filter);

/* The same handle, for the calls that take a set, but for mmb_refresh. Close it once. */
MMB_API mmb_set *mmb_foreign_as_set(mmb_foreign *filter);

MMB_API mmb_foreign_format mmb_foreign_get_format(const mmb_foreign *filter);

/* As mmb_has_many and mmb_has_ints. Under its own rule, the answers are its own program's. */
MMB_API mmb_status mmb_foreign_has_many(const mmb_foreign *filter, const mmb_key *keys,
                                        size_t count, mmb_answer *answers, mmb_error *err);
MMB_API mmb_status mmb_foreign_has_ints(const mmb_foreign *filter, const int64_t *values,
                                        size_t count, mmb_answer *answers, mmb_error *err);

typedef struct mmb_foreign_info {
    uint32_t struct_size;
    mmb_foreign_format format;
    mmb_key_rule keys;
    uint32_t hash_count;
    uint64_t bits;
    uint64_t bits_set;
    uint64_t count; /* An estimate; MMB_NO_COUNT if every bit is set. */
    double current_fpr;
    uint64_t file_size;

    /* What only DCSO records; otherwise zero. */
    uint64_t capacity;
    double target_fpr;
    uint64_t data_size; /* Of the bytes attached after the filter. */
} mmb_foreign_info;
#define MMB_FOREIGN_INFO_INIT MMB_SIZED(mmb_foreign_info)

/* Reads the whole file. MMB_ERR_ARGUMENT unless info->struct_size is set; MMB_ERR_REPLACED as for
 * a query. */
MMB_API mmb_status mmb_foreign_get_info(const mmb_foreign *filter, mmb_foreign_info *info);

#endif
