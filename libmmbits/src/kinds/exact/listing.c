/* The members that are stored as strings, as members.h gives them. */
#include "kinds/exact/exact.h"
#include "kinds/exact/query.h"
#include "kinds/exact/spelling.h"

#include <stdlib.h>

/* A call gives keys until they take this much. */
#define KEYS_SIZE (64 * MMB_KIB)

struct mmb_string_listing {
    mmb_string_cursor cursor;
    mmb_ancestors ancestors;
    uint8_t *keys;
};

static void close_listing(mmb_string_listing *listing)
{
    if (!listing)
        return;
    mmb_close_strings(&listing->cursor);
    free(listing->keys);
    free(listing);
}

static mmb_status open_listing(mmb_file *file, mmb_string_listing **out, mmb_error *err)
{
    mmb_string_listing *listing = *out = calloc(1, sizeof *listing);
    if (!listing)
        return MMB_FAIL_MEMORY(err);
    MMB_TRY(mmb_open_strings(file, 0, &listing->cursor, err));
    listing->keys = malloc(KEYS_SIZE + 2 * MMB_TOTAL(&listing->cursor.exact, longest));
    return listing->keys ? MMB_OK : MMB_FAIL_MEMORY(err);
}

static mmb_status next_keys(mmb_string_listing *listing, mmb_listed_key *keys, size_t capacity,
                            size_t *count, mmb_error *err)
{
    mmb_string_cursor *cursor = &listing->cursor;
    const mmb_key_rule rule = mmb_rule_of(&cursor->exact);
    *count = 0;
    for (size_t used = 0; *count < capacity && used <= KEYS_SIZE;
         used += keys[(*count)++].key.size) {
        MMB_TRY(mmb_next_string(cursor, err));
        if (!cursor->string.data)
            break;
        keys[*count] =
            (mmb_listed_key){mmb_key_of_string(rule, cursor->string, listing->keys + used),
                             rule == MMB_KEYS_DOMAIN &&
                                 mmb_count_ancestors(&listing->ancestors, cursor->string) % 2};
    }
    return MMB_OK;
}

/* The range that starts at the cursor's next boundary. */
static mmb_status take_range(mmb_string_cursor *cursor, mmb_wide_range *range, bool *found,
                             mmb_error *err)
{
    MMB_TRY(mmb_next_string(cursor, err));
    *found = cursor->string.data;
    if (!*found)
        return MMB_OK;
    const mmb_u128 first = mmb_ordinal_of_boundary(cursor->string);
    MMB_TRY(mmb_next_string(cursor, err));
    const mmb_u128 end = cursor->string.data ? mmb_ordinal_of_boundary(cursor->string) : 0;
    *range = (mmb_wide_range){mmb_split128(mmb_address_of_ordinal(first)),
                              mmb_split128(mmb_address_of_ordinal(end - 1)), true};
    return MMB_OK;
}

static mmb_status next_range(mmb_string_listing *listing, mmb_wide_range *range, bool *found,
                             mmb_error *err)
{
    return take_range(&listing->cursor, range, found, err);
}

static mmb_status match_address(const mmb_exact *exact, mmb_key key, mmb_wide_range *range,
                                mmb_error *err)
{
    int64_t unused;
    uint8_t ipv6[MMB_IPV6_SIZE];
    uint64_t boundaries;
    (void)mmb_parse_key(MMB_KEYS_IP, key, &unused, ipv6);
    MMB_TRY(mmb_rank_address(exact, ipv6, &boundaries, err));

    mmb_string_cursor cursor;
    bool found = true;
    mmb_status status =
        mmb_open_strings(exact->file, boundaries / MMB_STRINGS_PER_BLOCK, &cursor, err);
    while (status == MMB_OK && found && cursor.next < boundaries)
        status = take_range(&cursor, range, &found, err);
    mmb_close_strings(&cursor);
    return status;
}

static mmb_status match(mmb_set *set, mmb_key key, mmb_match *match, mmb_error *err)
{
    const mmb_exact *exact = (mmb_exact *)set->direct.state;
    const mmb_key_rule rule = mmb_rule_of(exact);
    if (rule == MMB_KEYS_IP)
        return match_address(exact, key, &match->range, err);

    (void)mmb_trim_key(rule, key, &key);
    size_t size = key.size;
    if (rule == MMB_KEYS_DOMAIN)
        MMB_TRY(mmb_find_nearest_domain(exact, key, &size, err));
    match->key = (mmb_key){(const uint8_t *)key.data + key.size - size, size};
    return MMB_OK;
}

const mmb_string_operations mmb_exact_strings = {open_listing, close_listing, next_keys, next_range,
                                                 match};
