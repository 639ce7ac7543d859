#include "store/holes.h"

void mmb_note_holes(mmb_hole_note *note, uint64_t entry, const uint8_t *bytes, size_t size)
{
    mmb_page_mask zero_pages = 0;
    for (size_t at = 0; at < size; at += MMB_PAGE_SIZE)
        if (mmb_all_zero(bytes + at, mmb_min(MMB_PAGE_SIZE, size - at)))
            zero_pages |= (mmb_page_mask)(1U << at / MMB_PAGE_SIZE);

    /* Of threads that race, perhaps with different entries, one writes both halves. */
    mmb_page_mask unwritten = 0;
    if (zero_pages && atomic_compare_exchange_strong(&note->zero_pages, &unwritten, zero_pages))
        note->entry = entry;
}
