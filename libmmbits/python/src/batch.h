/* Many keys in a form that can be read without the GIL. */
#ifndef MMB_PYTHON_BATCH_H
#define MMB_PYTHON_BATCH_H

#include "keys.h"

enum layout {
    KEYS, /* Of mmb_key, borrowed from a tuple. */
    INTEGERS,
    OFFSETS,
    VIEWS,
    FIXED_SIZE,
    NULLS
};

enum content {
    TEXT,
    BINARY,      /* Some of the items need not be text. */
    RAW_DIGESTS, /* Each stands for its hex digits, unless it could be such digits itself. */
    UUIDS        /* Each stands for its hex digits. */
};

struct column {
    enum layout layout;
    enum content content;
    bool is_signed;
    size_t count;
    const uint8_t *items; /* Each is `width` bytes, and `stride` from the next. */
    size_t width;
    ptrdiff_t stride;
    const void *const *texts; /* The buffers that offsets or views point into. */

    /* As in Arrow, a bit from `first_bit` on for each item, which is 0 for a null. May be NULL. */
    const uint8_t *validity;
    size_t first_bit;
};

/* Buffers and Arrow arrays are read where they lie. */
struct batch {
    struct column keys;
    /* In a dictionary-encoded batch, each row's position in `keys`. A negative one is a null. */
    struct column codes;
    bool has_codes;
    bool skip_nulls;
    char *digits; /* Room to spell one slice of digests or UUIDs. */

    PyObject *owner;
    Py_buffer key_buffer;
    Py_buffer code_buffer;
    Py_buffer validity_buffer;
    void *allocation;
};

static inline size_t batch_rows(const struct batch *batch)
{
    return batch->has_codes ? batch->codes.count : batch->keys.count;
}

/* From a Batch of mmbits._columns. False after raising. Release the batch either way. */
bool batch_open(struct batch *batch, PyObject *description, mmb_key_rule rule);
void batch_release(struct batch *batch);

/* The parts of batch_open for a tuple, and for an object with __arrow_c_array__. */
bool open_objects(struct batch *batch, PyObject *objects, mmb_key_rule rule);
bool open_arrow(struct batch *batch, PyObject *object, mmb_key_rule rule);

/* The keys of at most SLICE consecutive rows, without the nulls among them. */
struct page {
    size_t first_row;
    size_t row_count;
    enum {
        NOT_STOPPED,
        AT_NULL,
        AT_BAD_CODE
    } stop; /* What the row after these is, if the batch cannot go on. */
    struct slice slice;

    /* If false, the keys are the items from `first_row` on, and the two arrays are not filled. */
    bool is_gathered;
    uint16_t rows[SLICE];     /* Of each key, from `first_row`. */
    int64_t positions[SLICE]; /* Of each key, in the batch's `keys`. */
    union {
        mmb_key keys[SLICE];
        int64_t values[SLICE];
    } room;
};

void read_page(const struct batch *batch, size_t first_row, struct page *page);

/* Replaces the first `count` keys of a page of digests or UUIDs by their hex digits. */
void spell_digests(const struct batch *batch, struct page *page, size_t count);

#endif
