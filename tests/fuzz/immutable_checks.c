#include "immutable_checks.h"

#include "kinds/kind.h"

#include <sanitizer/asan_interface.h>

static void mark_tail(const mmb_set *set, bool forbidden)
{
    const mmb_mapping *mapping = &set->file.mapping;
    const size_t size = -mapping->size % MMB_PAGE_SIZE;
    ASAN_UNPOISON_MEMORY_REGION(mapping->bytes + mapping->size, size);
    if (forbidden)
        ASAN_POISON_MEMORY_REGION(mapping->bytes + mapping->size, size);
}

void forbid_tail(const mmb_set *set)
{
    mark_tail(set, true);
}

void close_set(mmb_set *set)
{
    mark_tail(set, false);
    REQUIRE(mmb_close(set, NULL) == MMB_OK);
}

enum health health_of(mmb_set *set, enum health known)
{
    mmb_state state;
    mmb_error err;
    const mmb_status status = mmb_verify(set, NULL, NULL, &state, &err);
    return succeeded(status, &err, known) ? CONSISTENT : MAYBE_DAMAGED;
}

enum health health_of_file(const struct forged_file *file)
{
    mmb_set *set = forged_file_open(file, 0);
    forbid_tail(set);
    const enum health health = health_of(set, file->sound ? CONSISTENT : MAYBE_DAMAGED);
    close_set(set);
    return health;
}

static bool take_piece(void *context, const mmb_piece *piece)
{
    uint64_t *end = context;
    REQUIRE(piece->offset == *end && piece->size > 0 && piece->value);
    *end += piece->size;
    return true;
}

void check_dissection(const struct forged_file *file, enum health health)
{
    uint64_t end = 0;
    mmb_error err;
    const mmb_status status = mmb_dissect(file->path, 0, UINT64_MAX, take_piece, &end, &err);
    REQUIRE(end >= file->size && (status == MMB_OK || health != CONSISTENT));
    if (status != MMB_OK)
        check_refusal(file, status, &err);
}
