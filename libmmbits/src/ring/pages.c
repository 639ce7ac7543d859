#include "ring/pages.h"

#include "core/bytes.h"
#include "core/error.h"
#include "core/system.h"

#include <inttypes.h>
#include <lmdb.h>
#include <mmbits/mmbits.h>
#include <stdlib.h>

/* LMDB's data format 1, as version 0.9 writes it on a 64-bit little-endian machine. */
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
    uint64_t number;
    uint16_t unused;
    uint16_t kind;
    uint32_t unused_bounds;
    uint32_t magic;
    uint32_t format;
    uint64_t map[2];
    struct tree free_list;
    struct tree records;
    uint64_t last_page;
    uint64_t commit;
};

#define LMDB_MAGIC 0xBEEFC0DE

enum {
    LMDB_FORMAT = 1,
    HIGHEST_FORMAT = 999, /* That of LMDB's development builds. */
    LMDB_1_MAGIC_AT = 24,
    META_PAGES = 2,
    SMALLEST_PAGE = 4096,
    LARGEST_PAGE = 32768,
    MOST_DEPTH = 32,

    BRANCH_PAGE = 1,
    LEAF_PAGE = 2,
    VALUE_PAGE = 4,
    META_PAGE = 8,
    LARGE_VALUE = 1,
    NAMED_TABLE = 2, /* Only in another program's file. */
    TREE_FLAGS = MDB_REVERSEKEY | MDB_DUPSORT | MDB_INTEGERKEY | MDB_DUPFIXED | MDB_INTEGERDUP |
                 MDB_REVERSEDUP,
};

struct checker {
    int fd;
    const char *path;
    mmb_error *err;
    mmb_entry_callback *visit;
    void *context;

    struct meta meta; /* Of the last commit. */
    uint64_t page_size;
    uint64_t *claimed; /* A bit for each page: whether it has been given a use. */
    uint8_t *buffers;  /* A page for the last key, and then one for each level of a tree. */
    bool out_of_order;

    /* Of the tree that is being walked. */
    bool in_free_list;
    uint64_t entries;
    size_t last_key_size;
    bool last_key_was_in_branch;
};

/* Fails unless `sound`. */
static mmb_status require(const struct checker *checker, bool sound, uint64_t page)
{
    if (sound)
        return MMB_OK;
    return MMB_FAIL(checker->err, MMB_ERR_DAMAGED,
                    "%s: damaged: LMDB page %" PRIu64 " is malformed", checker->path, page);
}

static mmb_status fetch(const struct checker *checker, void *bytes, size_t size, uint64_t offset)
{
    const int error = mmb_read_at(checker->fd, bytes, size, offset);
    return error ? MMB_FAIL_SYSTEM(checker->err, error, "%s: cannot read", checker->path) : MMB_OK;
}

/* Returns what the bit was before. */
static bool flip_bit(uint64_t *bits, uint64_t number)
{
    const uint64_t mask = (uint64_t)1 << number % 64;
    return !((bits[number / 64] ^= mask) & mask);
}

static bool claim(struct checker *checker, uint64_t number)
{
    return number >= META_PAGES && number <= checker->meta.last_page &&
           !flip_bit(checker->claimed, number);
}

/* Reads the first `size` bytes of a page to which the page `parent` leads. */
static mmb_status claim_page(struct checker *checker, uint64_t parent, uint64_t number,
                             unsigned kind, struct page *page, size_t size)
{
    MMB_TRY(require(checker, claim(checker, number), parent));
    MMB_TRY(fetch(checker, page, size, number * checker->page_size));
    return require(checker, page->number == number && page->kind == kind, number);
}

static mmb_status claim_large_value(struct checker *checker, uint64_t leaf, uint64_t first,
                                    mmb_extent *value)
{
    struct page page;
    MMB_TRY(claim_page(checker, leaf, first, VALUE_PAGE, &page, sizeof page));
    value->offset = first * checker->page_size + sizeof page;
    bool sound = sizeof page + value->size <= page.run * checker->page_size;
    for (uint32_t i = 1; sound && i < page.run; i++)
        sound = claim(checker, first + i);
    return require(checker, sound, first);
}

/* A value of the free list is a count, then the pages that a commit freed, in descending order. */
static mmb_status claim_freed(struct checker *checker, uint64_t leaf, mmb_extent value)
{
    uint64_t numbers[256];
    uint64_t count;
    MMB_TRY(require(checker, value.size >= sizeof count, leaf));
    MMB_TRY(fetch(checker, &count, sizeof count, value.offset));
    MMB_TRY(require(checker, count < value.size / sizeof count, leaf));

    uint64_t previous = UINT64_MAX;
    for (uint64_t i = 0; i < count; i++) {
        if (i % MMB_LENGTH(numbers) == 0)
            MMB_TRY(fetch(checker, numbers, mmb_min(sizeof numbers, (count - i) * sizeof *numbers),
                          value.offset + (1 + i) * sizeof *numbers));
        const uint64_t number = numbers[i % MMB_LENGTH(numbers)];
        MMB_TRY(require(checker, number < previous && claim(checker, number), leaf));
        previous = number;
    }
    return MMB_OK;
}

static uint32_t value_size(const struct node *node)
{
    return mmb_load32(node->words);
}

static uint64_t node_size(const struct node *node, bool leaf)
{
    const uint64_t value = node->words[2] == LARGE_VALUE ? sizeof(uint64_t) : value_size(node);
    return mmb_round_up(sizeof *node + node->key_size + (leaf ? value : 0), 2);
}

/* Keys ascend as a walk meets them, except that a branch's may equal the first one under it. */
static mmb_status check_key(struct checker *checker, uint64_t page, mmb_key key, bool in_branch)
{
    uint64_t big_endian;
    if (checker->in_free_list) {
        MMB_TRY(require(checker, key.size == sizeof big_endian, page));
        const uint64_t commit = mmb_load64(key.data);
        MMB_TRY(require(checker, commit > 0 && commit <= checker->meta.commit, page));
        big_endian = __builtin_bswap64(commit);
        key.data = &big_endian;
    }
    int order = memcmp(key.data, checker->buffers, mmb_min(key.size, checker->last_key_size));
    if (order == 0)
        order = (int)key.size - (int)checker->last_key_size;
    checker->out_of_order |= order < 0 || (order == 0 && !checker->last_key_was_in_branch);

    memcpy(checker->buffers, key.data, key.size);
    checker->last_key_size = key.size;
    checker->last_key_was_in_branch = in_branch;
    return MMB_OK;
}

static mmb_status check_entry(struct checker *checker, const struct page *leaf,
                              const struct node *node)
{
    const mmb_key key = {node + 1, node->key_size};
    const uint8_t *after_key = (const uint8_t *)key.data + key.size;
    const uint64_t within_page = (uint64_t)(after_key - (const uint8_t *)leaf);
    mmb_extent value = {leaf->number * checker->page_size + within_page, value_size(node)};
    const uint16_t flags = node->words[2];
    const bool is_table =
        flags == NAMED_TABLE && value.size == sizeof(struct tree) && !checker->in_free_list;
    MMB_TRY(require(checker, flags <= LARGE_VALUE || is_table, leaf->number));
    if (flags == LARGE_VALUE)
        MMB_TRY(claim_large_value(checker, leaf->number, mmb_load64(after_key), &value));

    checker->entries++;
    if (checker->in_free_list)
        return claim_freed(checker, leaf->number, value);
    if (checker->visit && !checker->visit(checker->context, key, value))
        return MMB_FAIL_MEMORY(checker->err);
    return MMB_OK;
}

/* Whether the nodes lie end to end up to the page's end, each is listed once, and any two would fit
 * in one page. LMDB relies on all that when it moves them. */
static bool is_packed(const struct page *page, uint64_t page_size, size_t count, bool leaf)
{
    const uint64_t largest = (page_size - sizeof *page) / 2 - sizeof *page->offsets;
    uint64_t listed[LARGEST_PAGE / 64] = {0};
    for (size_t i = 0; i < count; i++)
        if (page->offsets[i] >= page_size || flip_bit(listed, page->offsets[i]))
            return false;

    uint64_t at = page->nodes_start;
    for (size_t i = 0; i < count; i++) {
        if (at + sizeof(struct node) > page_size || !flip_bit(listed, at))
            return false;
        const uint64_t size = node_size((const void *)((const uint8_t *)page + at), leaf);
        if (size > largest)
            return false;
        at += size;
    }
    return at == page_size;
}

static mmb_status check_subtree(struct checker *checker, uint64_t parent, uint64_t number,
                                unsigned depth)
{
    const bool leaf = depth == 1;
    const uint64_t size = checker->page_size;
    struct page *page = (void *)(checker->buffers + depth * size);
    MMB_TRY(claim_page(checker, parent, number, leaf ? LEAF_PAGE : BRANCH_PAGE, page, size));
    const bool bounded = page->offsets_end >= sizeof *page + (leaf ? 1 : 2) * sizeof(uint16_t) &&
                         page->offsets_end <= page->nodes_start && page->nodes_start <= size &&
                         page->offsets_end % 2 == 0 && page->nodes_start % 2 == 0;
    const size_t count = (page->offsets_end - sizeof *page) / sizeof *page->offsets;
    MMB_TRY(require(checker, bounded && is_packed(page, size, count, leaf), number));

    for (size_t i = 0; i < count; i++) {
        const struct node *node = (const void *)((const uint8_t *)page + page->offsets[i]);
        const uint64_t child = mmb_load32(node->words) | (uint64_t)node->words[2] << 32;
        /* LMDB ignores the first key of a branch. */
        if (leaf || i > 0)
            MMB_TRY(check_key(checker, number, (mmb_key){node + 1, node->key_size}, !leaf));
        MMB_TRY(leaf ? check_entry(checker, page, node)
                     : check_subtree(checker, number, child, depth - 1));
    }
    return MMB_OK;
}

static mmb_status check_tree(struct checker *checker, const struct tree *tree)
{
    const uint64_t meta_page = checker->meta.commit % META_PAGES;
    checker->in_free_list = tree == &checker->meta.free_list;
    checker->entries = 0;
    checker->last_key_size = 0;
    if (tree->depth == 0)
        MMB_TRY(require(checker, tree->root == UINT64_MAX, meta_page));
    else
        MMB_TRY(check_subtree(checker, meta_page, tree->root, tree->depth));
    return require(checker, checker->entries == tree->entries, meta_page);
}

static mmb_status check_trees(struct checker *checker)
{
    const struct meta *meta = &checker->meta;
    const uint64_t depth = mmb_max(meta->records.depth, meta->free_list.depth);
    MMB_TRY(require(checker, depth <= MOST_DEPTH, meta->commit % META_PAGES));
    checker->claimed = calloc(meta->last_page / 64 + 1, sizeof *checker->claimed);
    checker->buffers = malloc((1 + depth) * checker->page_size);
    if (!checker->claimed || !checker->buffers)
        return MMB_FAIL_MEMORY(checker->err);
    MMB_TRY(check_tree(checker, &meta->records));
    return check_tree(checker, &meta->free_list);
}

static mmb_status check_length(const struct checker *checker, uint64_t length, uint64_t least)
{
    if (length >= least)
        return MMB_OK;
    return MMB_FAIL(checker->err, MMB_ERR_DAMAGED,
                    "%s: truncated: it has %" PRIu64 " bytes, and should have at least %" PRIu64,
                    checker->path, length, least);
}

static mmb_status other_format(const struct checker *checker, const char *writer)
{
    return MMB_FAIL(checker->err, MMB_ERR_FOREIGN,
                    "%s: was written by %s, whose format mmbits does not read; if it is a ring, "
                    "pipe that LMDB's mdb_dump -n into the mdb_load -n of a 64-bit LMDB 0.9",
                    checker->path, writer);
}

static bool is_meta_page(const struct meta *meta, uint64_t page_size)
{
    return meta->kind == META_PAGE && meta->magic == LMDB_MAGIC && meta->format == LMDB_FORMAT &&
           meta->free_list.page_size == page_size;
}

static mmb_status read_meta_pages(struct checker *checker, uint64_t length, struct meta *even,
                                  struct meta *odd)
{
    if (length == 0)
        return MMB_FAIL(checker->err, MMB_ERR_FOREIGN, "%s: the file is empty", checker->path);
    const size_t front = mmb_min(length, sizeof *even);
    MMB_TRY(fetch(checker, even, front, 0));
    if (!mmb_has_ring_magic(even, front))
        return MMB_FAIL(checker->err, MMB_ERR_FOREIGN, "%s: %s", checker->path,
                        mmb_has_magic(even, front) ? "is a set, not a ring" : "not a ring");
    if (even->magic != LMDB_MAGIC)
        return other_format(checker, mmb_load32((uint8_t *)even + LMDB_1_MAGIC_AT) == LMDB_MAGIC
                                         ? "LMDB 1.0 or its forerunner mdb.master3"
                                         : "LMDB on a 32-bit or big-endian machine");
    MMB_TRY(check_length(checker, length, META_PAGES * SMALLEST_PAGE));

    const uint64_t size = checker->page_size = even->free_list.page_size;
    const bool sized = size >= SMALLEST_PAGE && size <= LARGEST_PAGE && !(size & (size - 1));
    if (sized) {
        MMB_TRY(check_length(checker, length, META_PAGES * size));
        MMB_TRY(fetch(checker, odd, sizeof *odd, size));
    }
    /* If only the first page names another format, that is damage. */
    if (even->format > LMDB_FORMAT && even->format <= HIGHEST_FORMAT && !is_meta_page(odd, size))
        return other_format(checker, "a version of LMDB other than 0.9");
    MMB_TRY(require(checker, sized && is_meta_page(even, size), 0));
    return require(checker, is_meta_page(odd, size), 1);
}

static mmb_status find_last_commit(struct checker *checker, uint64_t length)
{
    struct meta even = {0};
    struct meta odd = {0};
    MMB_TRY(read_meta_pages(checker, length, &even, &odd));
    const struct meta *last = odd.commit > even.commit ? &odd : &even;
    const struct meta *other = last == &odd ? &even : &odd;
    if (last->commit == 0 || last->records.flags != 0)
        return mmb_other_lmdb_file(checker->path, checker->err);

    /* Records are only ever added. LMDB too leaves the other page with more when it withdraws a
     * commit that failed, but only a commit that succeeded has cut the file to its own length. */
    const bool passed_over = other->records.entries > last->records.entries &&
                             length == (other->last_page + 1) * checker->page_size;
    if (passed_over || other->commit + 1 != last->commit || even.commit % 2 != 0 ||
        (last->free_list.flags & TREE_FLAGS) != MDB_INTEGERKEY)
        return MMB_FAIL(checker->err, MMB_ERR_DAMAGED,
                        "%s: damaged: LMDB's last two commits disagree", checker->path);

    /* No ring comes near 16 TiB. Within this bound, no page's offset can overflow. */
    MMB_TRY(require(checker, last->last_page <= UINT32_MAX, last->commit % META_PAGES));
    checker->meta = *last;
    return check_length(checker, length, (last->last_page + 1) * checker->page_size);
}

mmb_status mmb_read_lmdb_pages(int fd, uint64_t length, mmb_entry_callback *visit, void *context,
                               mmb_lmdb_summary *summary, const char *path, mmb_error *err)
{
    struct checker checker = {
        .fd = fd, .path = path, .err = err, .visit = visit, .context = context};
    mmb_status status = find_last_commit(&checker, length);
    if (status == MMB_OK)
        status = check_trees(&checker);
    free(checker.claimed);
    free(checker.buffers);

    const uint64_t next_meta_at = (checker.meta.commit + 1) % META_PAGES * checker.page_size;
    *summary = (mmb_lmdb_summary){.commit = checker.meta.commit,
                                  .next_commit_at = next_meta_at + offsetof(struct meta, commit),
                                  .entries = checker.meta.records.entries,
                                  .out_of_order = checker.out_of_order};
    return status;
}

mmb_status mmb_other_lmdb_file(const char *path, mmb_error *err)
{
    return MMB_FAIL(err, MMB_ERR_FOREIGN, "%s: is an LMDB file, but not a ring", path);
}
