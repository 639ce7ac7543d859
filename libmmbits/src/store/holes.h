/* Reading a sparse file on tmpfs, where a hole that is read through a mapping takes room.
 *
 * There a chunk is checked in a copy, and its pages of zeros are noted and never touched. The note
 * holds while the chunk keeps its clean entry: a writer allocates all of a chunk and makes the
 * entry dirty before it changes a cell. */
#ifndef MMB_STORE_HOLES_H
#define MMB_STORE_HOLES_H

#include "format/words.h"

/* A bit for each page of a chunk. */
typedef uint16_t mmb_page_mask;
#define MMB_EVERY_PAGE ((mmb_page_mask)0xFFFF)
_Static_assert(MMB_CHUNK_SIZE / MMB_PAGE_SIZE == 16, "a chunk's pages fit the mask");

/* Zeroed, it says nothing. It is written once. */
typedef struct mmb_hole_note {
    _Atomic uint64_t entry;
    _Atomic mmb_page_mask zero_pages;
} mmb_hole_note;

/* The zero pages of a chunk that now has this entry, or 0 if there is no note of them. */
static inline mmb_page_mask mmb_noted_holes(const mmb_hole_note *note, uint64_t entry)
{
    return entry != 0 && note->entry == entry ? note->zero_pages : 0;
}

/* For the bytes of a chunk that have been found to match its clean entry. */
void mmb_note_holes(mmb_hole_note *note, uint64_t entry, const uint8_t *bytes, size_t size);

#endif
