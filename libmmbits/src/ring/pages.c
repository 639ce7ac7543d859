#include "ring/pages.h"

#include "core/bytes.h"
#include "core/error.h"
#include "store/file.h"

#include <inttypes.h>
#include <lmdb.h>
#include <mmbits/mmbits.h>
#include <stdlib.h>
#include <sys/mman.h>

/* LMDB's data format 1, on a 64-bit machine. */
struct page {
    uint64_t number;
    uint16_t unused;
    uint16_t kind;
    union {
        struct {
            uint16_t offsets_end;
            uint16_t nodes_start;
        };
        uint32_t run; /* The pages of a large value. */
    };
    uint16_t offsets[];
};

/* A key follows, and in a leaf a value, or the number of a large value's first page. */
struct node {
    uint16_t words[3]; /* In a branch, a page number. In a leaf, the value's size, and flags. */
    uint16_t key_size;
};

struct tree {
    uint32_t page_size; /* Only in the free list's. */
    uint16_t flags;
    uint16_t depth;
    uint64_t page_counts[3];
    uint64_t entries;
    uint64_t root;
};

/* Pages 0 and 1 describe the last two commits. */
struct meta {
    uint8_t page[sizeof(struct page)];
    uint32_t magic;
    uint32_t format;
    uint64_t map[2];
    struct tree free_list;
    struct tree records;
    uint64_t last_page;
    uint64_t commit;
};

enum {
    LMDB_FORMAT = 1,
    META_PAGES = 2,
    SMALLEST_PAGE = 4096,
    LARGEST_PAGE = 32768,
    MOST_DEPTH = 32,

    BRANCH_PAGE = 1,
    LEAF_PAGE = 2,
    VALUE_PAGE = 4,
    LARGE_VALUE = 1,
    NAMED_TABLE = 2, /* Only in another program's file. */
    TREE_FLAGS = MDB_REVERSEKEY | MDB_DUPSORT | MDB_INTEGERKEY | MDB_DUPFIXED | MDB_INTEGERDUP |
                 MDB_REVERSEDUP,
};

struct survey {
    const uint8_t *map;
    uint64_t page_size;
    const struct meta *meta;
    bool *claimed; /* For each page, whether it has been given a use. */
    bool in_free_list;
    uint64_t last_key; /* Of the free list. */
    uint64_t suspect;  /* The page to blame. */
};

static bool claim(struct survey *survey, uint64_t number)
{
    if (number < META_PAGES || number > survey->meta->last_page || survey->claimed[number])
        return false;
    survey->claimed[number] = true;
    return true;
}

static const struct page *claim_page(struct survey *survey, uint64_t number, unsigned kind)
{
    if (!claim(survey, number))
        return NULL;
    const struct page *page = (const void *)(survey->map + number * survey->page_size);
    survey->suspect = number;
    return page->number == number && page->kind == kind ? page : NULL;
}

static const uint8_t *claim_large_value(struct survey *survey, uint64_t first, uint64_t size)
{
    const struct page *page = claim_page(survey, first, VALUE_PAGE);
    if (!page || sizeof *page + size > page->run * survey->page_size)
        return NULL;
    for (uint32_t i = 1; i < page->run; i++)
        if (!claim(survey, first + i))
            return NULL;
    return (const uint8_t *)(page + 1);
}

/* The key is a commit. The value is a count, then the pages that it freed, in descending order. */
static bool claim_freed(struct survey *survey, uint64_t key, const uint8_t *value, uint64_t size)
{
    if (key <= survey->last_key || key > survey->meta->commit || size < sizeof(uint64_t) ||
        mmb_load64(value) >= size / sizeof(uint64_t))
        return false;
    survey->last_key = key;
    uint64_t previous = UINT64_MAX;
    for (uint64_t i = 1; i <= mmb_load64(value); i++) {
        const uint64_t number = mmb_load64(value + i * sizeof number);
        if (number >= previous || !claim(survey, number))
            return false;
        previous = number;
    }
    return true;
}

static uint64_t value_size(const struct node *node)
{
    return mmb_load32(node->words);
}

static uint64_t node_size(const struct node *node, bool leaf)
{
    const uint64_t value = node->words[2] == LARGE_VALUE ? sizeof(uint64_t) : value_size(node);
    return mmb_round_up(sizeof *node + node->key_size + (leaf ? value : 0), 2);
}

static bool check_entry(struct survey *survey, const struct node *node)
{
    const uint8_t *key = (const uint8_t *)(node + 1);
    const uint8_t *value = key + node->key_size;
    if (node->words[2] == LARGE_VALUE)
        value = claim_large_value(survey, mmb_load64(value), value_size(node));
    else if (node->words[2] != 0)
        return node->words[2] == NAMED_TABLE && value_size(node) == sizeof(struct tree) &&
               !survey->in_free_list;
    if (!value || !survey->in_free_list)
        return value != NULL;
    return node->key_size == sizeof(uint64_t) &&
           claim_freed(survey, mmb_load64(key), value, value_size(node));
}

/* Whether the nodes exactly fill the end of the page. */
static bool is_packed(const struct page *page, uint64_t page_size, size_t count, bool leaf)
{
    uint64_t filled = 0;
    for (size_t i = 0; i < count; i++) {
        const uint64_t at = page->offsets[i];
        if (at < page->nodes_start || at % 2 != 0 || at + sizeof(struct node) > page_size)
            return false;
        const uint64_t size = node_size((const void *)((const uint8_t *)page + at), leaf);
        if (at + size > page_size)
            return false;
        filled += size;
    }
    return page->nodes_start + filled == page_size;
}

static bool check_subtree(struct survey *survey, uint64_t number, unsigned depth)
{
    const bool leaf = depth == 1;
    const struct page *page = claim_page(survey, number, leaf ? LEAF_PAGE : BRANCH_PAGE);
    if (!page || page->offsets_end < sizeof *page + (leaf ? 1 : 2) * sizeof *page->offsets ||
        page->offsets_end > page->nodes_start || page->nodes_start > survey->page_size ||
        page->offsets_end % 2 != 0)
        return false;
    const size_t count = (page->offsets_end - sizeof *page) / sizeof *page->offsets;
    if (!is_packed(page, survey->page_size, count, leaf))
        return false;

    for (size_t i = 0; i < count; i++) {
        const struct node *node = (const void *)((const uint8_t *)page + page->offsets[i]);
        const uint64_t child = mmb_load32(node->words) | (uint64_t)node->words[2] << 32;
        survey->suspect = number;
        if (!(leaf ? check_entry(survey, node) : check_subtree(survey, child, depth - 1)))
            return false;
    }
    return true;
}

static bool check_tree(struct survey *survey, const struct tree *tree)
{
    survey->in_free_list = tree == &survey->meta->free_list;
    survey->suspect = survey->meta->commit % META_PAGES;
    if (tree->depth == 0)
        return tree->root == UINT64_MAX;
    return tree->depth <= MOST_DEPTH && check_subtree(survey, tree->root, tree->depth);
}

static mmb_status malformed(uint64_t page, const char *path, mmb_error *err)
{
    return MMB_FAIL(err, MMB_ERR_DAMAGED, "%s: damaged: LMDB page %" PRIu64 " is malformed", path,
                    page);
}

static mmb_status check_length(uint64_t length, uint64_t least, const char *path, mmb_error *err)
{
    if (length >= least)
        return MMB_OK;
    return MMB_FAIL(err, MMB_ERR_DAMAGED,
                    "%s: truncated: it has %" PRIu64 " bytes, and should have at least %" PRIu64,
                    path, length, least);
}

static uint64_t length_after(const struct meta *meta)
{
    return (mmb_min(meta->last_page, UINT32_MAX) + 1) * meta->free_list.page_size;
}

static mmb_status find_last_commit(struct survey *survey, uint64_t length, mmb_commit_watch *watch,
                                   const char *path, mmb_error *err)
{
    if (!mmb_has_ring_magic(survey->map, length))
        return MMB_FAIL(err, MMB_ERR_FOREIGN, "%s: %s", path,
                        mmb_has_magic(survey->map, length) ? "is a set, not a ring" : "not a ring");
    MMB_TRY(check_length(length, META_PAGES * SMALLEST_PAGE, path, err));
    const struct meta *even = (const void *)survey->map;
    const uint64_t size = even->free_list.page_size;
    if (even->format != LMDB_FORMAT || size < SMALLEST_PAGE || size > LARGEST_PAGE ||
        (size & (size - 1)))
        return malformed(0, path, err);
    MMB_TRY(check_length(length, META_PAGES * size, path, err));
    const struct meta *odd = (const void *)(survey->map + size);
    if (odd->magic != even->magic || odd->format != LMDB_FORMAT || odd->free_list.page_size != size)
        return malformed(1, path, err);

    const struct meta *last = odd->commit > even->commit ? odd : even;
    const struct meta *other = last == odd ? even : odd;
    if (last->commit == 0 || last->records.flags != 0)
        return mmb_other_lmdb_file(path, err);
    /* Records are only ever added. LMDB too leaves the other page with more when it withdraws a
     * commit that failed, but only a commit that succeeded has cut the file to its own length. */
    const bool passed_over =
        other->records.entries > last->records.entries && length == length_after(other);
    if (passed_over || other->commit + 1 != last->commit || even->commit % 2 != 0 ||
        (last->free_list.flags & TREE_FLAGS) != MDB_INTEGERKEY)
        return MMB_FAIL(err, MMB_ERR_DAMAGED, "%s: damaged: LMDB's last two commits disagree",
                        path);

    survey->page_size = size;
    survey->meta = last;
    *watch = (mmb_commit_watch){(uint64_t)((const uint8_t *)&other->commit - survey->map),
                                other->commit};
    return check_length(length, length_after(last), path, err);
}

static mmb_status check_trees(struct survey *survey, const char *path, mmb_error *err)
{
    const struct meta *meta = survey->meta;
    survey->claimed = calloc(meta->last_page + 1, sizeof *survey->claimed);
    if (!survey->claimed)
        return MMB_FAIL_MEMORY(err);
    const bool sound = check_tree(survey, &meta->records) && check_tree(survey, &meta->free_list);
    free(survey->claimed);
    return sound ? MMB_OK : malformed(survey->suspect, path, err);
}

mmb_status mmb_check_lmdb_pages(int fd, uint64_t length, mmb_commit_watch *watch, const char *path,
                                mmb_error *err)
{
    uint8_t *map;
    MMB_TRY(mmb_map_to_read(fd, length, path, &map, err));

    struct survey survey = {.map = map};
    mmb_status status = find_last_commit(&survey, length, watch, path, err);
    if (status == MMB_OK)
        status = check_trees(&survey, path, err);
    munmap(map, length);
    return status;
}

mmb_status mmb_other_lmdb_file(const char *path, mmb_error *err)
{
    return MMB_FAIL(err, MMB_ERR_FOREIGN, "%s: is an LMDB file, but not a ring", path);
}
