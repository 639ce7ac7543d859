/* Lines on their way to standard output, gathered so that a write is large. */
#ifndef TOOLS_LIST_PAGE_H
#define TOOLS_LIST_PAGE_H

#include "output/stdout.h"

#define PAGE_TEXT_SIZE ((size_t)128 << 10)

struct page {
    char *end; /* Of what is there, where the caller writes more. */
    char text[PAGE_TEXT_SIZE];
};

/* These are false once the output has failed. */

static inline bool page_flush(struct page *page)
{
    const size_t size = (size_t)(page->end - page->text);
    page->end = page->text;
    return output_write(page->text, size);
}

/* Makes room for `size` bytes, which is at most PAGE_TEXT_SIZE. */
static inline bool page_reserve(struct page *page, size_t size)
{
    return size <= (size_t)(page->text + PAGE_TEXT_SIZE - page->end) || page_flush(page);
}

#endif
