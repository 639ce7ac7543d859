/* The structs of Apache Arrow's C data and stream interfaces, whose layout is a stable ABI. */
#ifndef MMB_PYTHON_ARROW_H
#define MMB_PYTHON_ARROW_H

#include "batch.h"

struct arrow_schema {
    const char *format;
    const char *name;
    const char *metadata;
    int64_t flags;
    int64_t child_count;
    struct arrow_schema **children;
    struct arrow_schema *dictionary;
    void (*release)(struct arrow_schema *);
    void *private_data;
};

struct arrow_array {
    int64_t length;
    int64_t null_count; /* -1 if nobody has counted. */
    int64_t offset;
    int64_t buffer_count;
    int64_t child_count;
    const void **buffers; /* The first has a bit for each item that is not null, or is NULL. */
    struct arrow_array **children;
    struct arrow_array *dictionary;
    void (*release)(struct arrow_array *);
    void *private_data;
};

/* Its calls return 0 or an errno. It ends with an array whose `release` is NULL. */
struct arrow_stream {
    int (*get_schema)(struct arrow_stream *, struct arrow_schema *);
    int (*get_next)(struct arrow_stream *, struct arrow_array *);
    const char *(*get_last_error)(struct arrow_stream *);
    void (*release)(struct arrow_stream *);
    void *private_data;
};

/* Sets what the type says of the batch's keys and codes. False after raising, if it has no keys. */
bool read_arrow_type(const struct arrow_schema *schema, struct batch *batch);

#endif
