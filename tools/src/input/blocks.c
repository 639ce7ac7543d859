#include "input/blocks.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

bool blocks_start(struct blocks *blocks, const struct input *input, struct syntax syntax,
                  struct limits limits)
{
    blocks->input = input;
    blocks->format = input->format;
    blocks->syntax = syntax;
    blocks->limits = limits;
    blocks->format->prepare(blocks);

    blocks->source.fd = -1;
    blocks->cancel_fd = eventfd(0, EFD_CLOEXEC);
    blocks->carry = malloc(BLOCK_SIZE);
    return blocks->cancel_fd >= 0 && blocks->carry;
}

void blocks_fail(struct blocks *blocks, struct block *block, const char *cause)
{
    snprintf(blocks->failure.cause, REASON_SIZE, "%s", cause);
    block->kind = BLOCK_FAILURE;
    blocks->failed = true;
}

static bool open_input(struct blocks *blocks, const char *path)
{
    const bool is_text = blocks->format->is_text;

    blocks->has_begun = false;
    if (blocks->format->open)
        blocks->format->open(blocks);
    return source_open(&blocks->source, path, is_text ? SOURCE_UNPACKED : SOURCE_RAW,
                       blocks->limits.memory, blocks->cancel_fd) &&
           (!is_text || text_open(&blocks->text, &blocks->source));
}

ssize_t blocks_read(struct blocks *blocks, char *buffer, size_t size)
{
    return blocks->format->is_text ? text_read(&blocks->text, buffer, size)
                                   : source_read(&blocks->source, buffer, size);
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

size_t last_line_end(const struct draft *draft, size_t fresh)
{
    const char *newline = memrchr(draft->data + draft->size - fresh, '\n', fresh);
    return newline ? (size_t)(newline + 1 - draft->data) : 0;
}

/* Reads up to a place where the block can end, and returns its size. What came with a CSV header
 * has such a place already, and must not wait for more input. */
static size_t fill(struct blocks *blocks, struct draft *draft, struct block *block)
{
    size_t fresh = draft->size;
    size_t size;

    while (!(size = blocks->format->find_end(blocks, draft, fresh))) {
        if (draft->size > blocks->limits.line) {
            block->kind = BLOCK_OVERLONG;
            blocks->failed = true;
            blocks->format->explain_overlong(blocks, draft, &blocks->failure);
            return draft->size;
        }
        if (draft->size == draft->capacity && !enlarge(blocks, draft)) {
            blocks_fail(blocks, block, strerror(ENOMEM));
            return draft->size;
        }
        ssize_t got = blocks_read(blocks, draft->data + draft->size, draft->capacity - draft->size);
        if (got < 0)
            blocks_fail(blocks, block, blocks->source.failure);
        if (got <= 0) {
            block->is_last = true;
            close_input(blocks);
            return draft->size;
        }
        fresh = (size_t)got;
        draft->size += fresh;
    }
    return size;
}

static void read_block(struct blocks *blocks, char *buffer, struct block *block)
{
    struct draft draft = {.data = buffer, .size = blocks->carry_size, .capacity = BLOCK_SIZE};

    memset(&draft.seen, 0, sizeof draft.seen);
    memcpy(buffer, blocks->carry, blocks->carry_size);
    block->size = fill(blocks, &draft, block);
    block->data = draft.data;
    block->shared = draft.data != buffer;

    /* The end lies in the last read, and no read is longer than a block. */
    blocks->carry_size = draft.size - block->size;
    memcpy(blocks->carry, draft.data + block->size, blocks->carry_size);
}

bool blocks_next(struct blocks *blocks, char *buffer, struct block *block)
{
    const struct input *input = blocks->input;
    bool opening = blocks->source.fd < 0;

    if (blocks->failed || (opening && blocks->opened == input->keys.count + input->paths.count))
        return false;
    blocks->opened += opening;
    *block =
        (struct block){.kind = BLOCK_DATA, .input = blocks->opened, .reason = &blocks->failure};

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
        blocks_fail(blocks, block, blocks->source.failure);
    else
        read_block(blocks, buffer, block);
    if (block->kind == BLOCK_DATA) {
        const char *end = block->data + block->size;
        block->is_first = !blocks->has_begun && block->size &&
                          skip_blanks(skip_byte_order_mark(block->data, end), end) != end;
        blocks->has_begun |= block->is_first;
        blocks->format->label(blocks, block);
    }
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
    if (blocks->format->release)
        blocks->format->release(blocks);
    if (blocks->cancel_fd >= 0)
        close(blocks->cancel_fd);
    free(blocks->carry);
    if (blocks->overflow)
        munmap(blocks->overflow, overflow_size(blocks));
}
