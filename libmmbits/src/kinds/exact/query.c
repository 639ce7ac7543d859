#include "kinds/exact/query.h"

#include "kinds/bind.h"
#include "kinds/exact/exact.h"
#include "kinds/exact/filter.h"
#include "kinds/exact/numbers.h"
#include "kinds/exact/spelling.h"

#include <stdlib.h>

enum {
    BLOCK = MMB_LOOKUP_BATCH,
    /* For the string of a key that is not its own. */
    ROOM = 256,
};

_Static_assert(sizeof(mmb_exact) <= sizeof((mmb_direct){0}.state), "the handle holds it");

static mmb_key ordinal_string(const uint8_t ipv6[MMB_IPV6_SIZE], uint8_t room[MMB_IPV6_SIZE])
{
    mmb_store_big128(room, mmb_ordinal_of_address(mmb_load_big128(ipv6)));
    return (mmb_key){room, MMB_IPV6_SIZE};
}

mmb_status mmb_rank_address(const mmb_exact *exact, const uint8_t ipv6[MMB_IPV6_SIZE],
                            uint64_t *boundaries, mmb_error *err)
{
    uint8_t room[MMB_IPV6_SIZE];
    const mmb_key string = ordinal_string(ipv6, room);
    mmb_rank rank = {0};
    if (MMB_TOTAL(exact, strings) > 0)
        MMB_TRY(mmb_rank_strings(exact, &string, 1, &rank, err));
    *boundaries = rank.count;
    return MMB_OK;
}

/* Strings to look for, each on behalf of a key. */
struct wanted {
    size_t count;
    mmb_key strings[MMB_FILTER_BATCH];
    uint8_t owners[MMB_FILTER_BATCH];
};

static void want(struct wanted *wanted, mmb_key string, size_t owner)
{
    wanted->strings[wanted->count] = string;
    wanted->owners[wanted->count++] = (uint8_t)owner;
}

static void keep_marked(struct wanted *wanted, const uint8_t *marks)
{
    size_t kept = 0;
    for (size_t i = 0; i < wanted->count; i++) {
        wanted->strings[kept] = wanted->strings[i];
        wanted->owners[kept] = wanted->owners[i];
        kept += marks[i] != 0;
    }
    wanted->count = kept;
}

/* Keeps those that are stored, or under MMB_KEYS_IP that lie in a range. */
static mmb_status keep_found(const mmb_exact *exact, struct wanted *wanted, mmb_error *err)
{
    const bool of_ranges = mmb_rule_of(exact) == MMB_KEYS_IP;
    uint8_t marks[MMB_FILTER_BATCH];
    if (MMB_TOTAL(exact, strings) == 0)
        wanted->count = 0;
    if (!of_ranges) {
        MMB_TRY(mmb_filter_strings(exact, wanted->strings, wanted->count, marks, err));
        keep_marked(wanted, marks);
    }
    for (size_t at = 0, count; at < wanted->count; at += count) {
        mmb_rank ranks[MMB_RANK_BATCH];
        count = mmb_min(wanted->count - at, MMB_RANK_BATCH);
        MMB_TRY(mmb_rank_strings(exact, wanted->strings + at, count, ranks, err));
        for (size_t i = 0; i < count; i++)
            marks[at + i] = of_ranges ? ranks[i].count % 2 : ranks[i].is_stored;
    }
    keep_marked(wanted, marks);
    return MMB_OK;
}

/* Each string that is found turns its key's answer over, as a domain's ancestors do. */
static mmb_status answer_wanted(const mmb_exact *exact, struct wanted *wanted, mmb_answer *answers,
                                mmb_error *err)
{
    MMB_TRY(keep_found(exact, wanted, err));
    for (size_t i = 0; i < wanted->count; i++)
        answers[wanted->owners[i]] ^= MMB_YES;
    wanted->count = 0;
    return MMB_OK;
}

static void want_with_ancestors(struct wanted *wanted, mmb_key string, size_t owner)
{
    const uint8_t *start = string.data;
    const uint8_t *end = start + string.size;
    for (const uint8_t *at = start; (at = memchr(at, MMB_LABEL_SEPARATOR, (size_t)(end - at)));
         at++)
        want(wanted, (mmb_key){start, (size_t)(at - start)}, owner);
    want(wanted, string, owner);
}

mmb_status mmb_find_nearest_domain(const mmb_exact *exact, mmb_key key, size_t *size,
                                   mmb_error *err)
{
    uint8_t room[ROOM];
    struct wanted wanted;
    wanted.count = 0;
    want_with_ancestors(&wanted, mmb_string_of_key(MMB_KEYS_DOMAIN, key, room), 0);
    MMB_TRY(keep_found(exact, &wanted, err));
    *size = wanted.count > 0 ? wanted.strings[wanted.count - 1].size : 0;
    return MMB_OK;
}

/* Answers all that are wanted so far, with one more key whose string needs memory of its own. */
static mmb_status answer_long_key(const mmb_exact *exact, struct wanted *wanted, mmb_key key,
                                  size_t owner, mmb_answer *answers, mmb_error *err)
{
    uint8_t *room = malloc(key.size);
    if (!room)
        return MMB_FAIL_MEMORY(err);
    want(wanted, mmb_string_of_key(mmb_rule_of(exact), key, room), owner);
    const mmb_status status = answer_wanted(exact, wanted, answers, err);
    free(room);
    return status;
}

static mmb_status ask_strings(void *context, mmb_batch block, mmb_answer *answers, size_t *valid,
                              mmb_error *err)
{
    const mmb_exact *exact = context;
    const mmb_hasher *hasher = &exact->file->header.hasher;
    uint8_t rooms[BLOCK][ROOM];
    struct wanted wanted;
    wanted.count = 0;

    size_t i = 0;
    for (mmb_key key; i < block.count && mmb_trim_key(hasher->rule, block.keys[i], &key); i++) {
        answers[i] = MMB_NO;
        if (mmb_keys_are_verbatim(hasher))
            want(&wanted, key, i);
        else if (key.size > ROOM)
            MMB_TRY(answer_long_key(exact, &wanted, key, i, answers, err));
        else if (hasher->rule != MMB_KEYS_DOMAIN)
            want(&wanted, mmb_string_of_key(hasher->rule, key, rooms[i]), i);
        else
            want_with_ancestors(&wanted, mmb_string_of_key(hasher->rule, key, rooms[i]), i);
        if (wanted.count > MMB_FILTER_BATCH - MMB_MAX_LABELS)
            MMB_TRY(answer_wanted(exact, &wanted, answers, err));
    }
    *valid = i;
    return answer_wanted(exact, &wanted, answers, err);
}

/* Addresses as text, of which the first `done` are IPv4 and in `numbers`. */
static mmb_status ask_both_families(const mmb_exact *exact, mmb_batch block, uint64_t *numbers,
                                    size_t done, mmb_answer *answers, size_t *valid, mmb_error *err)
{
    uint8_t rooms[BLOCK][MMB_IPV6_SIZE];
    uint8_t owners[BLOCK];
    size_t ipv4_count = 0;
    struct wanted wanted;
    wanted.count = 0;
    for (; ipv4_count < done; ipv4_count++)
        owners[ipv4_count] = (uint8_t)ipv4_count;

    for (; done < block.count; done++) {
        const mmb_key_fault fault = mmb_parse_key(MMB_KEYS_IP, block.keys[done],
                                                  (int64_t *)&numbers[ipv4_count], rooms[done]);
        if (fault == MMB_KEY_VALID)
            owners[ipv4_count++] = (uint8_t)done;
        else if (fault == MMB_KEY_IPV6)
            want(&wanted, ordinal_string(rooms[done], rooms[done]), done);
        else
            break;
        answers[done] = MMB_NO;
    }
    *valid = done;

    mmb_answer found[BLOCK];
    MMB_TRY(mmb_find_numbers(exact, numbers, ipv4_count, found, err));
    for (size_t i = 0; i < ipv4_count; i++)
        answers[owners[i]] = found[i];
    return answer_wanted(exact, &wanted, answers, err);
}

static mmb_status ask_values(void *context, mmb_batch block, mmb_answer *answers, size_t *valid,
                             mmb_error *err)
{
    const mmb_exact *exact = context;
    const mmb_key_rule rule = mmb_rule_of(exact);
    uint64_t numbers[BLOCK];
    const int64_t *values = block.values;
    size_t count = 0;
    if (block.keys) {
        values = (int64_t *)numbers;
        count = exact->file->kernels->parse_values(rule, block.keys, block.count, false,
                                                   (int64_t *)numbers);
        if (rule == MMB_KEYS_IP && count < block.count)
            return ask_both_families(exact, block, numbers, count, answers, valid, err);
    } else {
        while (count < block.count && mmb_value_fits_rule(rule, values[count]))
            count++;
    }

    for (size_t i = 0; i < count; i++)
        numbers[i] = (uint64_t)values[i] ^ mmb_number_bias(rule);
    *valid = count;
    return mmb_find_numbers(exact, numbers, count, answers, err);
}

static mmb_status ask(mmb_exact *exact, mmb_batch batch, mmb_answer *answers, mmb_error *err)
{
    const mmb_key_rule rule = mmb_rule_of(exact);
    return mmb_ask_blocks(rule, mmb_rule_has_values(rule) ? ask_values : ask_strings, exact, BLOCK,
                          batch, answers, err);
}

mmb_status mmb_exact_ask(mmb_set *set, mmb_batch batch, mmb_answer *answers, mmb_error *err)
{
    return ask((mmb_exact *)set->direct.state, batch, answers, err);
}

mmb_status mmb_exact_tally_of(mmb_file *file, mmb_batch batch, uint8_t *tallies, mmb_error *err)
{
    mmb_exact exact;
    MMB_TRY(mmb_exact_of(file, &exact, err));
    return ask(&exact, batch, tallies, err);
}

/* Whatever is out of the ordinary is left to the general path, which also explains it. */
static mmb_status has_value(mmb_set *set, int64_t value, bool *found, mmb_error *err)
{
    const mmb_exact *exact = (mmb_exact *)set->direct.state;
    const mmb_key_rule rule = mmb_rule_of(exact);
    if (mmb_value_fits_rule(rule, value) &&
        mmb_find_number(exact, (uint64_t)value ^ mmb_number_bias(rule), found, NULL) == MMB_OK &&
        !mmb_file_is_overwritten(&set->file))
        return MMB_OK;
    return mmb_ask_value(set, value, found, err);
}

static mmb_status has_unusual_address(mmb_set *set, mmb_key key, bool *found, mmb_error *err)
{
    int64_t value;
    uint8_t ipv6[MMB_IPV6_SIZE];
    const mmb_key_fault fault = mmb_parse_key(MMB_KEYS_IP, key, &value, ipv6);
    if (fault != MMB_KEY_IPV6)
        return fault == MMB_KEY_VALID ? has_value(set, value, found, err)
                                      : mmb_ask_key(set, key, found, err);
    uint64_t boundaries = 0;
    const mmb_status status =
        mmb_rank_address((mmb_exact *)set->direct.state, ipv6, &boundaries, err);
    return mmb_conclude_one(set, status, boundaries % 2, found, err);
}

static mmb_status has_string(mmb_set *set, mmb_key key, bool *found, mmb_error *err)
{
    mmb_answer answer = MMB_NO;
    size_t valid = 1;
    const mmb_status status =
        ask_strings(set->direct.state, mmb_key_batch(&key, 1), &answer, &valid, err);
    return valid ? mmb_conclude_one(set, status, answer, found, err)
                 : mmb_ask_key(set, key, found, err);
}

mmb_status mmb_exact_open(mmb_set *set, mmb_error *err)
{
    const mmb_key_rule rule = set->file.header.hasher.rule;
    if (mmb_rule_has_values(rule))
        mmb_bind_values(set, has_value,
                        rule == MMB_KEYS_IP ? has_unusual_address : mmb_parse_unusual_key);
    else
        set->direct.has_key = has_string;
    return mmb_exact_of(&set->file, (mmb_exact *)set->direct.state, err);
}
