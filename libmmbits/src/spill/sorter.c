#include "spill/sorter.h"

#include "core/error.h"
#include "core/system.h"

enum {
    FEW_HANDLES = 24,
    /* With a small limit, pruning this often keeps the work in cache. */
    PRUNE_EVERY = 4096,
    /* The radix sort goes no further into the strings, which bounds its stack. */
    DEEPEST = 128,
};

struct handle {
    uint64_t prefix; /* The first 8 bytes that the sort has not passed, as a number. */
    uint32_t offset;
    uint32_t size;
};

mmb_status mmb_sorter_init(mmb_sorter *sorter, size_t memory, uint64_t limit, const char *temp_dir,
                           mmb_error *err)
{
    memory = (mmb_min(memory, UINT32_MAX) - MMB_RUN_BUFFER_SIZE) & ~(sizeof(struct handle) - 1);
    *sorter = (mmb_sorter){.limit = limit,
                           .runs = {.file.folder = temp_dir},
                           .memory = mmb_pages_new(memory, MMB_HUGE_PAGES),
                           .memory_size = memory};
    return sorter->memory ? MMB_OK : MMB_FAIL_MEMORY(err);
}

void mmb_sorter_free(mmb_sorter *sorter)
{
    mmb_runs_free(&sorter->runs);
    mmb_pages_free(sorter->memory, sorter->memory_size);
    sorter->memory = NULL;
}

static struct handle *handles_of(const mmb_sorter *sorter)
{
    return (struct handle *)(sorter->memory + sorter->memory_size) - sorter->count;
}

static mmb_key string_of(const mmb_sorter *sorter, struct handle handle)
{
    return (mmb_key){sorter->memory + handle.offset, handle.size};
}

static bool precedes(const mmb_sorter *sorter, struct handle a, struct handle b)
{
    if (a.prefix != b.prefix)
        return a.prefix < b.prefix;
    return mmb_compare_strings(string_of(sorter, a), string_of(sorter, b)) < 0;
}

static void sift_down(const mmb_sorter *sorter, struct handle *handles, size_t count, size_t at)
{
    const struct handle sinking = handles[at];
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && precedes(sorter, handles[child], handles[child + 1]);
        if (!precedes(sorter, sinking, handles[child]))
            break;
        handles[at] = handles[child];
    }
    handles[at] = sinking;
}

/* Not qsort, which allocates as much again and would break the budget. */
static void heap_sort(const mmb_sorter *sorter, struct handle *handles, size_t count)
{
    for (size_t at = count / 2; at-- > 0;)
        sift_down(sorter, handles, count, at);
    while (count-- > 1) {
        const struct handle largest = handles[0];
        handles[0] = handles[count];
        handles[count] = largest;
        sift_down(sorter, handles, count, 0);
    }
}

static uint64_t differing_bits(const struct handle *handles, size_t count)
{
    uint64_t differing = 0;
    for (size_t i = 1; i < count; i++)
        differing |= handles[i].prefix ^ handles[0].prefix;
    return differing;
}

/* Takes the prefixes from further in. False if no string is that long. */
static bool move_prefixes(const mmb_sorter *sorter, struct handle *handles, size_t count,
                          size_t depth)
{
    bool any = false;
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(sorter->memory + handles[mmb_min(i + 16, count - 1)].offset + depth);
        const size_t skipped = mmb_min(depth, handles[i].size);
        handles[i].prefix = mmb_string_prefix(
            (mmb_key){sorter->memory + handles[i].offset + skipped, handles[i].size - skipped});
        any |= handles[i].size > depth;
    }
    return any;
}

/* A radix sort in place, on the highest byte in which the prefixes differ. Those are from byte
 * `depth` of the strings, which agree up to there. */
static void sort(const mmb_sorter *sorter, struct handle *handles, size_t count, size_t depth)
{
    uint64_t differing = differing_bits(handles, count);
    while (differing == 0 && count > 1 && depth < DEEPEST &&
           move_prefixes(sorter, handles, count, depth += sizeof differing))
        differing = differing_bits(handles, count);
    if (count <= FEW_HANDLES || differing == 0) {
        heap_sort(sorter, handles, count);
        return;
    }

    const unsigned shift = (unsigned)mmb_max(mmb_log2(differing), 7) - 7;
    uint32_t ends[256] = {0};
    uint32_t next[256];
    for (size_t i = 0; i < count; i++)
        ends[(uint8_t)(handles[i].prefix >> shift)]++;
    for (uint32_t digit = 0, start = 0; digit < 256; digit++) {
        next[digit] = start;
        start = ends[digit] += start;
    }

    for (uint32_t digit = 0, start = 0; digit < 256; start = ends[digit++]) {
        while (next[digit] < ends[digit]) {
            const struct handle moving = handles[next[digit]];
            const uint32_t place = next[(uint8_t)(moving.prefix >> shift)]++;
            if ((uint8_t)(moving.prefix >> shift) != digit)
                handles[next[digit]] = handles[place];
            handles[place] = moving;
        }
        if (ends[digit] - start > 1)
            sort(sorter, handles + start, ends[digit] - start, depth);
    }
}

void mmb_sorter_sort(mmb_sorter *sorter)
{
    sort(sorter, handles_of(sorter), sorter->count, 0);
}

mmb_status mmb_sorter_drain(mmb_sorter *sorter, mmb_string_visitor *visit, void *context,
                            mmb_error *err)
{
    struct handle *handles = handles_of(sorter);
    const size_t wanted = mmb_min(sorter->count, sorter->limit);
    for (size_t i = 0; i < wanted; i++) {
        __builtin_prefetch(sorter->memory + handles[mmb_min(i + 16, wanted - 1)].offset);
        MMB_TRY(visit(context, string_of(sorter, handles[i]), err));
    }
    sorter->used = sorter->count = sorter->cutoff.size = 0;
    return MMB_OK;
}

static mmb_status spill(mmb_sorter *sorter, mmb_error *err)
{
    mmb_sorter_sort(sorter);
    MMB_TRY(mmb_sorter_drain(sorter, mmb_runs_write, &sorter->runs, err));
    return mmb_runs_end_run(&sorter->runs, err);
}

/* Keeps the `limit` smallest strings, and packs them at the front. */
static void prune(mmb_sorter *sorter)
{
    struct handle *all = handles_of(sorter);
    mmb_sorter_sort(sorter);
    sorter->count = sorter->limit;
    struct handle *kept = memmove(handles_of(sorter), all, sorter->count * sizeof *all);
    const uint32_t largest = kept[sorter->count - 1].offset;

    /* Moving strings in the order of their places overwrites none that has yet to move. */
    for (size_t i = 0; i < sorter->count; i++)
        kept[i].prefix = kept[i].offset;
    sort(sorter, kept, sorter->count, 0);
    sorter->used = 0;
    for (struct handle *handle = kept; handle < kept + sorter->count; handle++) {
        const mmb_key moved = {
            memmove(sorter->memory + sorter->used, sorter->memory + handle->offset, handle->size),
            handle->size};
        if (handle->offset == largest)
            sorter->cutoff = moved;
        *handle = (struct handle){mmb_string_prefix(moved), (uint32_t)sorter->used, handle->size};
        sorter->used += moved.size;
    }
}

static size_t room(const mmb_sorter *sorter)
{
    return sorter->memory_size - sorter->used - sorter->count * sizeof(struct handle);
}

bool mmb_sorter_has_room(const mmb_sorter *sorter, size_t size)
{
    return room(sorter) >= size + sizeof(struct handle);
}

mmb_status mmb_sorter_add(mmb_sorter *sorter, mmb_key head, mmb_key tail, mmb_error *err)
{
    const size_t size = head.size + tail.size;
    const size_t needed = size + sizeof(struct handle);
    const bool full = room(sorter) < needed;
    const uint64_t surplus = sorter->count - mmb_min(sorter->count, sorter->limit);
    if (surplus > (full ? 0 : mmb_max(sorter->limit, PRUNE_EVERY)))
        prune(sorter);
    /* Pruning that frees little would soon be needed again. */
    if (full && room(sorter) < mmb_max(needed, sorter->memory_size / 2))
        MMB_TRY(spill(sorter, err));

    uint8_t *bytes = sorter->memory + sorter->used;
    memcpy(mempcpy(bytes, head.data, head.size), tail.data, tail.size);
    const mmb_key string = {bytes, size};
    if (sorter->cutoff.size > 0 && mmb_compare_strings(string, sorter->cutoff) >= 0)
        return MMB_OK;

    sorter->count++;
    *handles_of(sorter) =
        (struct handle){mmb_string_prefix(string), (uint32_t)sorter->used, (uint32_t)size};
    sorter->used += size;
    return MMB_OK;
}

mmb_status mmb_sorter_finish(mmb_sorter *sorter, mmb_string_visitor *visit, void *context,
                             mmb_error *err)
{
    if (sorter->runs.count == 0) {
        mmb_sorter_sort(sorter);
        return mmb_sorter_drain(sorter, visit, context, err);
    }
    MMB_TRY(spill(sorter, err));
    const mmb_run_merge merge = {sorter->memory, sorter->memory_size, sorter->limit};
    return mmb_runs_merge(&sorter->runs, &merge, visit, context, err);
}
