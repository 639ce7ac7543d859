/* What a kind of set must supply, and the handles that it works on. docs/internals.md has a walk
 * through adding one. */
#ifndef MMB_KINDS_KIND_H
#define MMB_KINDS_KIND_H

#include "core/workspaces.h"
#include "format/schema.h"
#include "kinds/runs/cursor.h"
#include "store/chunks.h"
#include "store/output.h"
#include "store/writer.h"

#include <mmbits/dissect.h>
#include <mmbits/members.h>
#include <mmbits/stages.h>

typedef struct mmb_kind_table mmb_kind_table;

struct mmb_set {
    mmb_direct direct;
    bool writes;
    bool is_transient; /* As by mmb_file_open_transient. */
    const mmb_kind_table *kind;

    mmb_file file;
    mmb_open_options options;
    atomic_size_t users; /* Only a follower counts them. */
    mmb_writer writer;
};

_Static_assert(offsetof(mmb_set, direct) == 0, "the kernels take a handle for its first member");

static inline mmb_set *mmb_set_of(mmb_writer *writer)
{
    return (mmb_set *)((char *)writer - offsetof(mmb_set, writer));
}

/* It is the first member of the kind's own builder. */
struct mmb_builder {
    const mmb_kind_table *kind;
    mmb_params params;
    mmb_workspaces workspaces;
    uint64_t memory; /* For the kind to use. */
    char *temp_dir;
    double max_change;
    mmb_output output;
};

/* The inputs of a merge, whose parameters are equal, or for `merge_members` whose key rules are. */
typedef struct mmb_merging {
    mmb_set_operation operation;
    mmb_build_options options;
    mmb_locked_file *inputs;
    size_t count;
    mmb_header header; /* Of the result. */
} mmb_merging;

typedef enum mmb_operation {
    MMB_ADD,
    MMB_TEST_AND_ADD,
    MMB_REMOVE,  /* Stops at a key that a filter lacks. */
    MMB_DISCARD, /* Goes on past it. */
} mmb_operation;

static inline bool mmb_is_removal(mmb_operation operation)
{
    return operation == MMB_REMOVE || operation == MMB_DISCARD;
}

/* The most keys that an operation `change` is given. */
#define MMB_CHANGE_BATCH 4096

/* The operations of MMB_TRAIT_NATIVE that make a set. `start` gets a builder that is zero past its
 * first member, and `free` is called whatever happens. */
typedef struct mmb_build_operations {
    size_t builder_size;
    mmb_status (*start)(mmb_builder *builder, mmb_error *err);
    /* Adds one or more keys from batch[*at] on, and moves *at past them. A bad key goes to `err`,
     * and any other failure to the workspace. */
    mmb_status (*add)(mmb_builder *builder, unsigned workspace, mmb_batch batch, size_t *at,
                      mmb_error *err);
    /* MMB_TRAIT_TAKES_RANGES. The range is not empty. */
    mmb_status (*add_range)(mmb_builder *builder, unsigned workspace, mmb_range range,
                            mmb_error *err);
    mmb_status (*write)(mmb_builder *builder, mmb_error *err);
    void (*free)(mmb_builder *builder);
} mmb_build_operations;

/* The operations of MMB_TRAIT_LISTS, which are as the public calls. */
typedef struct mmb_list_operations {
    mmb_status (*count_range)(mmb_file *file, mmb_range range, uint64_t *count, mmb_error *err);
    mmb_status (*bounds)(mmb_file *file, mmb_range *bounds, mmb_error *err);
    mmb_status (*list_by_tally)(mmb_file *file, unsigned least, unsigned most, mmb_range *remaining,
                                int64_t *values, size_t capacity, size_t *count, mmb_error *err);
    mmb_status (*list_ranges)(mmb_file *file, mmb_range *remaining, mmb_range *ranges,
                              size_t capacity, size_t *count, mmb_error *err);
    mmb_status (*tally_of)(mmb_file *file, mmb_batch batch, uint8_t *tallies, mmb_error *err);

    /* Over the members that are numbers, which under MMB_KEYS_IP leaves out IPv6. A segment that it
     * gives is true throughout, and its runs are cut short only where a window ends. */
    mmb_status (*open_cursor)(mmb_file *file, mmb_run_cursor **cursor, mmb_error *err);
} mmb_list_operations;

/* The calls of members.h, for a kind that also lists members which are not numbers. */
typedef struct mmb_string_listing mmb_string_listing;
typedef struct mmb_string_operations {
    /* A listing that is not NULL must be closed, even after a failure. */
    mmb_status (*open)(mmb_file *file, mmb_string_listing **listing, mmb_error *err);
    void (*close)(mmb_string_listing *listing);
    mmb_status (*next_keys)(mmb_string_listing *listing, mmb_listed_key *keys, size_t capacity,
                            size_t *count, mmb_error *err);
    /* Of IPv6 addresses. */
    mmb_status (*next_range)(mmb_string_listing *listing, mmb_wide_range *range, bool *found,
                             mmb_error *err);
    /* For a key that is a member. */
    mmb_status (*match)(mmb_set *set, mmb_key key, mmb_match *match, mmb_error *err);
} mmb_string_operations;

/* The operations of MMB_TRAIT_GROWS. Such a kind has a directory. */
typedef struct mmb_stage_operations {
    /* As mmb_get_stages. It also gives all of *info that follows from them, and zeroes the rest. */
    mmb_status (*survey)(const mmb_file *file, mmb_stage *stages, size_t *count, mmb_info *info,
                         mmb_error *err);
    mmb_status (*explain)(mmb_set *set, mmb_batch key, mmb_explanation *explanation,
                          mmb_error *err);
    /* Writes the file of mmb_create_from. Only the kind has been filled in of the parameters. */
    mmb_status (*adopt)(mmb_output *output, mmb_params params, mmb_locked_file *bloom,
                        unsigned threads, mmb_error *err);
} mmb_stage_operations;

/* The public calls check the arguments and the trait before an operation, and afterwards that the
 * file was not overwritten. So an operation is NULL if the kind lacks its trait. */
struct mmb_kind_table {
    mmb_schema schema;
    uint32_t explained_traits; /* Some that it lacks, whose refusal ends with `refusal_reason`. */
    const char *refusal_reason;

    /* Every kind, but one with `stages` has no `count_members`. That may give MMB_NO_COUNT. */
    mmb_status (*ask)(mmb_set *set, mmb_batch batch, mmb_answer *answers, mmb_error *err);
    uint64_t (*count_members)(const mmb_header *header, uint64_t cells_set);

    /* Optional. `close` follows even an `open` that failed. `get_params` and `describe` fill in
     * what only the kind knows. */
    mmb_status (*open)(mmb_set *set, mmb_error *err);
    void (*close)(mmb_set *set);
    void (*get_params)(const mmb_header *header, mmb_params *params);
    void (*describe)(const mmb_header *header, mmb_info *info);
    /* Optional: the count of a kind whose `count_members` gives MMB_NO_COUNT only for its size. */
    mmb_wide_count (*count_wide)(const mmb_header *header);
    /* Optional: checks the rules of a payload whose checksums hold. */
    mmb_status (*verify)(mmb_file *file, mmb_error *err);

    /* MMB_TRAIT_NATIVE. The first checks the parameters, and fills in every default but the
     * capacity. The second stores the kind's fields in a header that has been started. */
    mmb_status (*resolve_params)(mmb_params *params, mmb_error *err);
    mmb_status (*write_fields)(const mmb_params *params, mmb_header *header, mmb_error *err);
    const mmb_build_operations *build;

    /* Without MMB_TRAIT_NATIVE, these stand in for the container. */
    bool (*is_overwritten)(const mmb_file *file);
    uint64_t (*count_cells)(const mmb_file *file);

    const mmb_list_operations *list;
    const mmb_string_operations *strings;
    const mmb_stage_operations *stages;

    /* MMB_TRAIT_HAS_CELLS: finds the positions of a key's cells. False if it is malformed. */
    bool (*place)(const mmb_header *header, mmb_batch key, mmb_explanation *explanation);

    /* MMB_TRAIT_ADDS: applies one or more keys, or fails, and says in *done how many it applied.
     * MMB_ERR_ABSENT and MMB_ERR_SATURATED leave `err` to the caller. */
    mmb_status (*change)(mmb_writer *writer, mmb_operation operation, mmb_batch batch,
                         mmb_answer *answers, size_t *done, mmb_error *err);
    /* Optional: a faster way to add one key, by its hash. */
    mmb_status (*add_hash)(mmb_writer *writer, mmb_operation operation, uint64_t hash,
                           mmb_answer *answer, mmb_error *err);

    /* MMB_TRAIT_TAKES_RANGES. The second counts maximal runs, and may stop at `enough`. */
    mmb_status (*change_range)(mmb_writer *writer, mmb_operation operation, mmb_range range,
                               mmb_answer *found, mmb_error *err);
    mmb_status (*count_runs)(const mmb_file *file, uint64_t enough, uint64_t *runs, mmb_error *err);

    /* MMB_TRAIT_UNITES: counts the result, and writes it unless `output` is NULL. */
    mmb_status (*merge)(mmb_merging *merging, mmb_output *output, uint64_t *count, mmb_error *err);
    /* In place of that, for a kind that merges with any other which lists and subtracts. */
    mmb_status (*merge_members)(mmb_merging *merging, mmb_output *output, mmb_wide_count *count,
                                mmb_error *err);
    /* Optional: a quicker way to a result in memory, which opens `file` as a transient set. */
    mmb_status (*merge_transient)(mmb_merging *merging, mmb_output *output, mmb_file *file,
                                  mmb_error *err);
    /* Without MMB_TRAIT_UNITES: copies a merge's only input, or if `output` is NULL only checks it.
     */
    mmb_status (*snapshot)(mmb_merging *merging, mmb_output *output, mmb_error *err);
    /* Optional: the end of the message that the inputs differ in this field. */
    mmb_excerpt (*advise_merge)(const mmb_merging *merging, const mmb_field_spec *field);
};

/* NULL for an unknown kind. */
const mmb_kind_table *mmb_table_of(mmb_kind kind);

static inline const mmb_kind_table *mmb_kind_of(const mmb_header *header)
{
    return (const mmb_kind_table *)header->schema;
}

static inline bool mmb_has_trait(const mmb_kind_table *kind, mmb_trait trait)
{
    return kind->schema.traits.flags & trait;
}

/* The one refusal of what a kind cannot do. `path` is for the message. */
mmb_status mmb_require(const mmb_kind_table *kind, mmb_trait trait, const char *path,
                       mmb_error *err);

/* The members of a file with this many nonzero cells, or MMB_NO_COUNT. */
mmb_status mmb_count_members(const mmb_file *file, uint64_t cells_set, uint64_t *count,
                             mmb_error *err);

/* The count as mmb_count_wide gives it, with no digits if it is not known. */
mmb_status mmb_wide_members(const mmb_locked_file *locked, mmb_wide_count *count, mmb_error *err);

bool mmb_has_ipv6(const mmb_header *header);

/* Checks a caller's parameters and fills in every default but the capacity. */
mmb_status mmb_resolve_params(const mmb_params *given, mmb_params *params, mmb_error *err);

/* For parameters that have been resolved, and have any capacity that they need. */
mmb_status mmb_header_of_params(const mmb_params *params, mmb_header *header, mmb_error *err);

/* Finishes the header of a new file. Two with stages can hold one key in different cells, and a mix
 * of their pages would lose it. So theirs have the time of making, and differ like any others. */
void mmb_finish_new_header(mmb_header *header);
#define MMB_AT_MADE AT_RESERVED

mmb_params mmb_params_of_header(const mmb_header *header);

/* As mmb_check_params. `path` is for the message. */
mmb_status mmb_compare_params(const mmb_header *header, const mmb_params *wanted, const char *path,
                              mmb_error *err);

static inline mmb_hasher mmb_hasher_of(const mmb_params *params)
{
    return (mmb_hasher){params->keys, params->ignore_case != 0, params->seed};
}

#endif
