/* A place among a set's members. One generator or call owns a listing, and so keeps a second thread
 * out of it. */
#ifndef MMB_PYTHON_LISTING_H
#define MMB_PYTHON_LISTING_H

#include "set.h"

enum {
    ITEMS_AT_ONCE = 1024
};

struct listing {
    PyObject head;
    struct set *owner;
    struct listing *next; /* Among the owner's open listings. */
    mmb_set *set;         /* From a follower, it is on loan until the listing is closed. */
    mmb_listing *listing; /* NULL once closed. */

    /* The ranges from `used` up to `count` have been read, and not yet given out. */
    size_t used;
    size_t count;
    mmb_wide_range ranges[ITEMS_AT_ONCE];
};

/* Keeps other threads from closing the set, until set_leave. NULL after raising. */
mmb_set *listing_enter(struct listing *self);

/* What goes before a listed key so that a build reads it back, or 0 for nothing. */
static inline char sign_of(const mmb_listed_key *listed, mmb_key_rule rule)
{
    if (rule != MMB_KEYS_DOMAIN)
        return 0;
    if (listed->is_exception)
        return '-';
    return *(const char *)listed->key.data == '-' ? '+' : 0;
}

PyObject *listing_read_values(struct listing *self, PyObject *arguments);
PyObject *listing_read_keys(struct listing *self, PyObject *none);

#endif
