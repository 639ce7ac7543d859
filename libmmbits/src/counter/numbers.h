/* The integers of an answer that needs no weights. While they fit in memory, they are sorted as
 * numbers and on several threads, which is many times quicker than as strings. */
#ifndef MMB_COUNTER_NUMBERS_H
#define MMB_COUNTER_NUMBERS_H

#include "core/error.h"

typedef struct mmb_number_list {
    uint64_t *numbers;
    size_t count;
    size_t capacity;
} mmb_number_list;

/* Freeing also accepts a zeroed struct, which is a list with no room. */
mmb_status mmb_number_list_init(mmb_number_list *list, size_t memory, mmb_error *err);
void mmb_number_list_free(mmb_number_list *list);

typedef mmb_status mmb_number_visitor(void *context, const uint64_t *numbers, size_t count,
                                      mmb_error *err);

/* Visits them in order, on one thread at a time. It takes as much memory again. */
mmb_status mmb_number_list_visit(mmb_number_list *list, unsigned threads, mmb_number_visitor *visit,
                                 void *context, mmb_error *err);

#endif
