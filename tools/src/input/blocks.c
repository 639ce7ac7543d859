#include "input/blocks.h"

#include "input/sniff.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

/* A block that is still being read. */
struct draft {
    char *data;
    size_t size;
    size_t capacity;
    size_t hash_free; /* This many bytes at the start are known to hold no '#'. */
    struct quoting quoting;
};

bool blocks_start(struct blocks *blocks, const struct input *input, struct line_format format,
                  struct limits limits, bool whole_lines)
{
    if (whole_lines && format.field)
        limits.line = WHOLE_LINE_LIMIT;
    *blocks = (struct blocks){
        .input = input,
        .format = format,
        .cut_at_fields = !whole_lines && format.field == FIELD_ALL,
        .limits = limits,
        .source.fd = -1,
        .cancel_fd = eventfd(0, EFD_CLOEXEC),
        .carry = malloc(BLOCK_SIZE),
    };
    return blocks->cancel_fd >= 0 && blocks->carry;
}

static void fail(struct blocks *blocks, struct block *block, const char *failure)
{
    block->kind = BLOCK_FAILURE;
    block->failure = failure;
    blocks->failed = true;
}

static bool open_input(struct blocks *blocks, const char *path)
{
    bool binary = blocks->input->value_size;

    blocks->seeking_header = blocks->input->column;
    header_search_start(&blocks->search, blocks->input->column, blocks->format);
    return source_open(&blocks->source, path, binary ? SOURCE_RAW : SOURCE_UNPACKED,
                       blocks->limits.memory, blocks->cancel_fd) &&
           (binary || text_open(&blocks->text, &blocks->source));
}

static ssize_t read_bytes(struct blocks *blocks, char *buffer, size_t size)
{
    return blocks->input->value_size ? source_read(&blocks->source, buffer, size)
                                     : text_read(&blocks->text, buffer, size);
}

static void close_input(struct blocks *blocks)
{
    text_close(&blocks->text);
    source_close(&blocks->source);
}

/* Enough to show that a line is too long. */
static size_t overflow_size(const struct blocks *blocks)
{
    return blocks->limits.line + 1;
}

/* Moves a full draft to the overflow buffer, with room for one more read. */
static bool enlarge(struct blocks *blocks, struct draft *draft)
{
    if (!blocks->overflow) {
        /* Pages cost nothing until they are used, and unlike the heap's they are surely given back.
         */
        char *overflow = mmap(NULL, overflow_size(blocks), PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (overflow == MAP_FAILED)
            return false;
        blocks->overflow = overflow;
    }
    if (draft->data != blocks->overflow)
        memcpy(blocks->overflow, draft->data, draft->size);
    draft->data = blocks->overflow;
    draft->capacity = MIN(draft->size + BLOCK_SIZE, overflow_size(blocks));
    return true;
}

/* The separator stays with what follows, which therefore cannot pass for the start of a line. */
static size_t last_field_boundary(const struct blocks *blocks, struct draft *draft, size_t fresh)
{
    const char *end = draft->data + draft->size;

    /* A comment runs to the end of its line, so it cannot be cut. */
    if (blocks->format.comments) {
        const char *hash = find_byte(draft->data + draft->hash_free, end, '#');
        draft->hash_free = (size_t)(hash - draft->data);
        end = hash;
    }
    for (size_t at = (size_t)(end - draft->data); at > draft->size - fresh; at--)
        if (is_separator(draft->data[at - 1], blocks->format.delimiter))
            return at - 1;
    return 0;
}

/* Up to the header each record is a block, since it may change how the next is read. */
static size_t record_boundary(const struct blocks *blocks, struct draft *draft)
{
    if (blocks->seeking_header)
        return next_record_end(&draft->quoting, blocks->search.dialect, draft->data, draft->size);
    return last_record_end(&draft->quoting, blocks->layout.dialect, draft->data, draft->size);
}

/* Where a block could end, given that it could not before the last `fresh` bytes; or 0. */
static size_t last_boundary(const struct blocks *blocks, struct draft *draft, size_t fresh)
{
    size_t value_size = blocks->input->value_size;
    if (value_size)
        return draft->size - draft->size % value_size;
    if (blocks->input->column)
        return record_boundary(blocks, draft);

    const char *newline = memrchr(draft->data + draft->size - fresh, '\n', fresh);
    if (newline)
        return (size_t)(newline + 1 - draft->data);
    if (blocks->cut_at_fields && draft->size >= BLOCK_SIZE)
        return last_field_boundary(blocks, draft, fresh);
    return 0;
}

static size_t end_input(struct blocks *blocks, const struct draft *draft, struct block *block)
{
    close_input(blocks);
    if (blocks->input->value_size && draft->size)
        fail(blocks, block,
             "ends in the middle of a value: it is truncated, or not of this --binary type");
    return draft->size;
}

/* Reads on through an overlong line without keeping it, to learn what budget would hold it. */
static size_t measure_line(struct blocks *blocks, const struct draft *draft)
{
    bool commented = blocks->format.comments && memchr(draft->data, '#', draft->size);
    size_t size = draft->size;

    while (size <= LINE_LIMIT) {
        ssize_t got = read_bytes(blocks, blocks->carry, BLOCK_SIZE);
        if (got <= 0)
            break;
        const char *end = find_byte(blocks->carry, blocks->carry + got, '\n');
        if (blocks->cut_at_fields && !commented)
            end = find_separator(blocks->carry, end, blocks->format.delimiter);
        size += (size_t)(end - blocks->carry);
        if (end < blocks->carry + got)
            break;
    }
    return size;
}

/* Reads up to a boundary, and returns the size of the block that ends there. */
static size_t fill(struct blocks *blocks, struct draft *draft, struct block *block)
{
    /* The records that came with the header must not wait for more input. */
    size_t boundary = blocks->input->column ? record_boundary(blocks, draft) : 0;

    while (!boundary) {
        if (draft->size > blocks->limits.line) {
            block->kind = BLOCK_OVERLONG;
            block->line_size = blocks->input->column ? draft->size : measure_line(blocks, draft);
            blocks->failed = true;
            return draft->size;
        }
        if (draft->size == draft->capacity && !enlarge(blocks, draft)) {
            fail(blocks, block, strerror(ENOMEM));
            return draft->size;
        }
        size_t room = draft->capacity - draft->size;
        ssize_t got = read_bytes(blocks, draft->data + draft->size, room);
        if (got < 0) {
            fail(blocks, block, blocks->source.failure);
            return draft->size;
        }
        if (got == 0)
            return end_input(blocks, draft, block);

        draft->size += (size_t)got;
        boundary = last_boundary(blocks, draft, (size_t)got);
    }
    return boundary;
}

static void read_block(struct blocks *blocks, char *buffer, struct block *block)
{
    struct draft draft = {.data = buffer, .size = blocks->carry_size, .capacity = BLOCK_SIZE};

    memcpy(buffer, blocks->carry, blocks->carry_size);
    block->size = fill(blocks, &draft, block);
    block->data = draft.data;
    block->shared = draft.data != buffer;

    /* The boundary lies in the last read, and no read is longer than a block. */
    blocks->carry_size = draft.size - block->size;
    memcpy(blocks->carry, draft.data + block->size, blocks->carry_size);
}

static void seek_header(struct blocks *blocks, struct block *block)
{
    enum header_verdict verdict =
        header_search_offer(&blocks->search, block->data, block->size, &blocks->layout);
    bool ended = blocks->source.fd < 0;

    block->kind = verdict == HEADER_FOUND ? BLOCK_HEADER : BLOCK_TITLE;
    blocks->seeking_header = verdict == HEADER_LATER;
    if (verdict == HEADER_FAILED ||
        (blocks->seeking_header && ended && !header_search_end(&blocks->search)))
        fail(blocks, block, blocks->search.failure);
}

bool blocks_next(struct blocks *blocks, char *buffer, struct block *block)
{
    const struct input *input = blocks->input;
    bool opening = blocks->source.fd < 0;

    if (blocks->failed || (opening && blocks->opened == input->keys.count + input->paths.count))
        return false;
    blocks->opened += opening;
    *block = (struct block){.kind = BLOCK_DATA, .input = blocks->opened};

    if (blocks->opened <= input->keys.count) {
        block->kind = BLOCK_KEY;
        block->name = "-e";
        block->data = input->keys.items[blocks->opened - 1];
        block->size = strlen(block->data);
        return true;
    }

    const char *path = input->paths.items[blocks->opened - 1 - input->keys.count];
    block->name = source_name(path);
    uint64_t consumed = opening ? 0 : blocks->source.consumed;
    if (opening && !open_input(blocks, path))
        fail(blocks, block, blocks->source.failure);
    else
        read_block(blocks, buffer, block);
    if (blocks->seeking_header && block->kind == BLOCK_DATA)
        seek_header(blocks, block);
    if (opening && input->value_size && block->kind == BLOCK_DATA) {
        const char *refusal = sniff_raw_refusal(path, block->data, block->size);
        if (refusal)
            fail(blocks, block, refusal);
    }
    block->layout = blocks->layout;
    block->consumed = blocks->source.consumed - consumed;
    return true;
}

void blocks_cancel(struct blocks *blocks)
{
    (void)eventfd_write(blocks->cancel_fd, 1);
}

void blocks_end(struct blocks *blocks)
{
    close_input(blocks);
    if (blocks->cancel_fd >= 0)
        close(blocks->cancel_fd);
    free(blocks->carry);
    if (blocks->overflow)
        munmap(blocks->overflow, overflow_size(blocks));
}
