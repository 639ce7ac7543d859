#include "spill/runs.h"

#include "core/error.h"

#include <stdlib.h>

enum {
    MOST_AT_ONCE = 128,
    /* In the file, each string follows its size. */
    SIZE_FIELD = sizeof(uint32_t),
};

void mmb_runs_free(mmb_runs *runs)
{
    mmb_scratch_close(&runs->file);
    free(runs->ends);
    free(runs->buffer);
    runs->ends = NULL;
    runs->buffer = NULL;
}

/* Writes the buffer, and then `more`. */
static mmb_status flush(mmb_runs *runs, mmb_key more, mmb_error *err)
{
    struct iovec vectors[] = {{runs->buffer, runs->buffered}, {(void *)more.data, more.size}};
    runs->buffered = 0;
    return mmb_scratch_append(&runs->file, vectors, MMB_LENGTH(vectors), err);
}

mmb_status mmb_runs_write(void *context, mmb_key string, mmb_error *err)
{
    mmb_runs *runs = context;
    if (!runs->buffer)
        runs->buffer = malloc(MMB_RUN_BUFFER_SIZE);
    if (!runs->buffer)
        return MMB_FAIL_MEMORY(err);

    /* The buffer always has room for the next size. */
    runs->longest = mmb_max(runs->longest, string.size);
    mmb_store32(runs->buffer + runs->buffered, (uint32_t)string.size);
    runs->buffered += SIZE_FIELD;
    if (runs->buffered + string.size + SIZE_FIELD > MMB_RUN_BUFFER_SIZE)
        return flush(runs, string, err);
    memcpy(runs->buffer + runs->buffered, string.data, string.size);
    runs->buffered += string.size;
    return MMB_OK;
}

mmb_status mmb_runs_end_run(mmb_runs *runs, mmb_error *err)
{
    MMB_TRY(flush(runs, (mmb_key){0}, err));
    uint64_t *ends = realloc(runs->ends, (runs->count + 1) * sizeof *ends);
    if (!ends)
        return MMB_FAIL_MEMORY(err);
    runs->ends = ends;
    runs->ends[runs->count++] = runs->file.size;
    return MMB_OK;
}

struct cursor {
    mmb_key string; /* Its data is NULL at the end of the run. */
    uint64_t next;  /* The file offset of the string after it. */
    uint64_t end;

    uint8_t *buffer;
    uint64_t buffer_offset;
    size_t buffered;
};

static bool take_buffered(struct cursor *cursor)
{
    const size_t at = cursor->next - cursor->buffer_offset;
    const size_t left = cursor->buffered - at;
    if (left < SIZE_FIELD || mmb_load32(cursor->buffer + at) > left - SIZE_FIELD)
        return false;
    cursor->string = (mmb_key){cursor->buffer + at + SIZE_FIELD, mmb_load32(cursor->buffer + at)};
    cursor->next += SIZE_FIELD + cursor->string.size;
    return true;
}

static mmb_status advance(const mmb_runs *runs, struct cursor *cursor, size_t buffer_size,
                          mmb_error *err)
{
    cursor->string.data = NULL;
    if (cursor->next == cursor->end || take_buffered(cursor))
        return MMB_OK;
    cursor->buffer_offset = cursor->next;
    cursor->buffered = mmb_min(buffer_size, cursor->end - cursor->next);
    MMB_TRY(mmb_scratch_read(&runs->file, cursor->buffer, cursor->buffered, cursor->next, err));
    return take_buffered(cursor) ? MMB_OK : mmb_scratch_corrupt(&runs->file, err);
}

/* A run that has ended comes last. */
static bool precedes(const struct cursor *a, const struct cursor *b)
{
    return a->string.data && (!b->string.data || mmb_compare_strings(a->string, b->string) < 0);
}

/* A tournament: cursor i is leaf count + i, and each node holds the first of its children. */
static void replay(struct cursor **tree, size_t node)
{
    const bool right = precedes(tree[2 * node + 1], tree[2 * node]);
    tree[node] = tree[2 * node + right];
}

static mmb_status merge_some(const mmb_runs *runs, const mmb_run_merge *merge, size_t first,
                             size_t count, mmb_string_visitor *visit, void *context, mmb_error *err)
{
    const size_t buffer_size = mmb_min(merge->memory_size / count, runs->longest + MMB_MIB);
    struct cursor cursors[MOST_AT_ONCE];
    struct cursor *tree[2 * MOST_AT_ONCE] = {0};
    for (size_t i = 0; i < count; i++) {
        const uint64_t start = first + i > 0 ? runs->ends[first + i - 1] : 0;
        cursors[i] = (struct cursor){.next = start,
                                     .end = runs->ends[first + i],
                                     .buffer = merge->memory + i * buffer_size,
                                     .buffer_offset = start};
        MMB_TRY(advance(runs, &cursors[i], buffer_size, err));
        tree[count + i] = &cursors[i];
    }
    for (size_t node = count - 1; node > 0; node--)
        replay(tree, node);

    for (uint64_t left = merge->limit; left > 0 && tree[1]->string.data; left--) {
        struct cursor *winner = tree[1];
        MMB_TRY(visit(context, winner->string, err));
        MMB_TRY(advance(runs, winner, buffer_size, err));
        for (size_t node = (count + (size_t)(winner - cursors)) / 2; node > 0; node /= 2)
            replay(tree, node);
    }
    return MMB_OK;
}

mmb_status mmb_runs_merge(mmb_runs *runs, const mmb_run_merge *merge, mmb_string_visitor *visit,
                          void *context, mmb_error *err)
{
    const size_t at_once =
        mmb_min(merge->memory_size / (runs->longest + MMB_RUN_BUFFER_SIZE), MOST_AT_ONCE);
    size_t first = 0;
    for (; runs->count - first > at_once; first += at_once) {
        MMB_TRY(merge_some(runs, merge, first, at_once, mmb_runs_write, runs, err));
        MMB_TRY(mmb_runs_end_run(runs, err));
    }
    return merge_some(runs, merge, first, runs->count - first, visit, context, err);
}
