/* The ring's calls: keys, staleness, history, and what they refuse. */
#include "ring_support.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

SCRATCH_SUITE(ring_api);

static void create_abc(void)
{
    create_ring(RING, ring_params(MMB_BALANCED), NODES({"a", 1}, {"b", 1}, {"c", 2}));
}

static mmb_ring *ring_with_rule(mmb_key_rule rule, bool ignore_case)
{
    mmb_ring_params params = ring_params(MMB_BALANCED);
    params.keys = rule;
    params.ignore_case = ignore_case;
    create_equal_ring(RING, params, 1000);
    return open_ring(0);
}

Test(ring_api, a_snapshot_describes_itself)
{
    ASSERT_OK(mmb_ring_create(RING, NULL, NODES({"b", 3}, {"a", 1}), NULL));
    mmb_ring *ring = open_ring(0);
    mmb_ring_params params = MMB_RING_PARAMS_INIT;
    mmb_ring_get_params(ring, &params);
    cr_assert(params.scheme == MMB_BALANCED && params.keys == MMB_KEYS_TEXT && !params.vnodes);
    const mmb_ring_info info = ring_info(ring);
    cr_assert(info.format_version == 1 && info.version == 1 && info.latest_version == 1);
    cr_assert(info.node_count == 2 && info.max_replicas == 2 && info.total_weight == 4);
    cr_assert_str_eq(mmb_ring_node(ring, 1).name, "b");
    cr_assert_eq(mmb_ring_share(ring, 1), 0.75);
    cr_assert(!mmb_ring_node(ring, 2).name && mmb_ring_share(ring, 2) == 0);
    cr_assert_eq(count_entries("."), 1);
    mmb_ring_close(ring);
    mmb_ring_close(NULL);
}

Test(ring_api, spellings_of_a_key_share_an_owner)
{
    static const struct {
        mmb_key_rule rule;
        bool ignore_case;
        bool same;
        const char *key, *spelling;
    } cases[] = {
        {MMB_KEYS_TEXT, false, true, "key", " key\t"},
        {MMB_KEYS_TEXT, false, false, "key", "KEY"},
        {MMB_KEYS_TEXT, true, true, "key", "KEY"},
        {MMB_KEYS_BYTES, false, false, "key", "key "},
        {MMB_KEYS_INT, false, true, "7", "007"},
        {MMB_KEYS_IP, false, true, "1.2.3.4", "::ffff:1.2.3.4"},
        {MMB_KEYS_HEX, false, true, "abcd", "ABCD"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        mmb_ring *ring = ring_with_rule(cases[i].rule, cases[i].ignore_case);
        const char *owner = owner_of(ring, text_key(cases[i].key));
        const mmb_key spelling = text_key(cases[i].spelling);
        uint32_t node;
        ASSERT_OK(mmb_ring_locate_many(ring, &spelling, 1, 1, &node, &last_error));
        cr_assert_eq(mmb_ring_node(ring, node).name, owner_of(ring, spelling));
        cr_assert_eq(owner == owner_of(ring, spelling), cases[i].same, "%zu", i);
        mmb_ring_close(ring);
    }
}

Test(ring_api, integers_agree_with_their_text_and_bad_keys_are_marked)
{
    enum {
        KEYS = 700
    };
    static char texts[KEYS][24];
    mmb_key keys[KEYS];
    uint32_t by_value[KEYS][2];
    uint32_t by_text[KEYS][2];
    int64_t *values = random_ints(1, KEYS);
    for (size_t i = 0; i < KEYS; i++) {
        snprintf(texts[i], sizeof texts[i], "%lld", (long long)values[i]);
        keys[i] = text_key(texts[i]);
    }
    mmb_ring *ring = ring_with_rule(MMB_KEYS_INT, false);
    ASSERT_OK(mmb_ring_locate_ints(ring, values, KEYS, 2, *by_value, &last_error));
    ASSERT_OK(mmb_ring_locate_many(ring, keys, KEYS, 2, *by_text, &last_error));
    cr_assert_arr_eq(by_value, by_text, sizeof by_text);

    static const size_t bad[] = {255, 256, 300, KEYS - 1};
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        keys[bad[i]] = text_key("seven");
        by_value[bad[i]][0] = by_value[bad[i]][1] = MMB_NO_NODE;
    }
    memset(by_text, 0, sizeof by_text);
    ASSERT_STATUS(mmb_ring_locate_many(ring, keys, KEYS, 2, *by_text, &last_error), MMB_ERR_KEY);
    cr_assert_eq(last_error.index, bad[0]);
    cr_assert_arr_eq(by_value, by_text, sizeof by_text);
    ASSERT_STATUS(mmb_ring_locate(ring, keys[bad[0]], *by_text, &last_error), MMB_ERR_KEY);
    assert_message_has("seven");
    mmb_ring_close(ring);
    free(values);
}

Test(ring_api, an_address_is_a_32_bit_value)
{
    uint32_t nodes[2];
    mmb_ring *ring = ring_with_rule(MMB_KEYS_IP, false);
    ASSERT_STATUS(mmb_ring_locate_ints(ring, (int64_t[]){-1, 0x01020304}, 2, 1, nodes, &last_error),
                  MMB_ERR_KEY);
    cr_assert_eq(nodes[0], MMB_NO_NODE);
    cr_assert_eq(mmb_ring_node(ring, nodes[1]).name, owner_of(ring, text_key("1.2.3.4")));
    mmb_ring_close(ring);
}

Test(ring_api, lookups_refuse_what_they_cannot_answer)
{
    const mmb_key huge = {calloc(MMB_MAX_KEY_SIZE + 1, 1), MMB_MAX_KEY_SIZE + 1};
    const mmb_key key = text_key("key");
    for (mmb_ring_scheme scheme = MMB_BALANCED; scheme <= MMB_TWEMPROXY; scheme++) {
        uint32_t nodes[4];
        mmb_ring_params params = ring_params(scheme);
        params.keys = MMB_KEYS_BYTES;
        create_equal_ring(RING, params, 3);
        mmb_ring *ring = open_ring(0);
        ASSERT_OK(mmb_ring_locate_many(ring, NULL, 0, 1, NULL, &last_error));
        cr_assert_eq(owner_of(ring, (mmb_key){0}), owner_of(ring, text_key("")));
        ASSERT_STATUS(mmb_ring_locate(ring, huge, nodes, &last_error), MMB_ERR_KEY);
        ASSERT_STATUS(mmb_ring_locate_ints(ring, &(int64_t){1}, 1, 1, nodes, &last_error),
                      MMB_ERR_ARGUMENT);
        ASSERT_STATUS(mmb_ring_locate_many(ring, &key, 1, 0, nodes, &last_error), MMB_ERR_ARGUMENT);
        ASSERT_STATUS(mmb_ring_locate_many(ring, &key, 1, 4, nodes, &last_error), MMB_ERR_ARGUMENT);
        assert_message_has("4 replicas");
        mmb_ring_close(ring);
    }
    free((void *)huge.data);
}

Test(ring_api, a_node_that_ketama_leaves_out_holds_no_replica)
{
    uint32_t nodes[2];
    create_ring(RING, ring_params(MMB_KETAMA), NODES({"heavy", MMB_MAX_WEIGHT}, {"light", 1}));
    mmb_ring *ring = open_ring(0);
    cr_assert(ring_info(ring).max_replicas == 1 && mmb_ring_share(ring, 1) == 0);
    ASSERT_STATUS(mmb_ring_locate_many(ring, &(mmb_key){"k", 1}, 1, 2, nodes, &last_error),
                  MMB_ERR_ARGUMENT);
    mmb_ring_close(ring);
}

static void assert_not_created(mmb_ring_params params, const mmb_node *nodes, size_t count,
                               const char *cause)
{
    ASSERT_STATUS(mmb_ring_create(RING, &params, nodes, count, &last_error), MMB_ERR_ARGUMENT);
    assert_message_has(cause);
    cr_assert_eq(count_entries("."), 0);
}

Test(ring_api, bad_parameters_make_no_file)
{
    static const struct {
        mmb_ring_params params;
        const char *cause;
    } cases[] = {
        {{.scheme = 4}, "scheme is unknown"},
        {{.keys = 99}, "rule is unknown"},
        {{.vnodes = 1}, "no virtual nodes"},
        {{.scheme = MMB_KETAMA, .vnodes = MMB_MAX_VNODES + 1}, "at most 10000"},
        {{.scheme = MMB_KETAMA, .keys = MMB_KEYS_TEXT}, "exact bytes"},
        {{.scheme = MMB_TWEMPROXY, .ignore_case = 1}, "exact bytes"},
        {{.keys = MMB_KEYS_INT, .ignore_case = 1}, "only text"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        mmb_ring_params params = cases[i].params;
        params.struct_size = sizeof params;
        assert_not_created(params, NODES({"a", 1}), cases[i].cause);
    }
    assert_not_created((mmb_ring_params){0}, NODES({"a", 1}), "struct_size");
}

Test(ring_api, bad_nodes_make_no_file)
{
    const mmb_ring_params params = ring_params(MMB_BALANCED);
    char name[MMB_MAX_NODE_NAME + 2] = {0};
    memset(name, 'x', MMB_MAX_NODE_NAME + 1);
    const char *const names[] = {NULL,   "",     name, "a/b", "a,b", "a=b",
                                 "a\tb", "\xFF", " a", "a ",  ".",   ".."};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        assert_not_created(params, NODES({"good", 1}, {names[i], 1}), "node name");
        cr_assert_eq(last_error.index, 1);
    }
    assert_not_created(params, NULL, 0, "at least one node");
    assert_not_created(params, NODES({"a", 0}), "weight of 'a'");
    assert_not_created(params, NODES({"a", MMB_MAX_WEIGHT + 1}), "weight of 'a'");
    assert_not_created(params, NODES({"a", 1}, {"b", 1}, {"a", 2}), "named twice");
    assert_not_created(params, NODES({"a", 1}, {"b", 65536}), "1/65536");
    assert_not_created(ring_params(MMB_KETAMA), NODES({"a", 1}, {"a:11211", 1}), "same node");

    create_ring(RING, ring_params(MMB_KETAMA), NODES({name + 1, MMB_MAX_WEIGHT}, {"nœud 1", 1}));
    create_ring(RING, params, NODES({"a", 1}, {"b", 65535}));
}

Test(ring_api, the_limits_on_nodes_and_points_hold)
{
    mmb_node *nodes = equal_nodes(MMB_MAX_NODES + 1);
    mmb_ring_params params = ring_params(MMB_KETAMA);
    params.vnodes = MMB_MAX_VNODES;
    assert_not_created(params, nodes, MMB_MAX_RING_POINTS / MMB_MAX_VNODES + 1, "8000000");
    assert_not_created(ring_params(MMB_BALANCED), nodes, MMB_MAX_NODES + 1, "limit of 10000");

    create_ring(RING, ring_params(MMB_BALANCED), nodes, MMB_MAX_NODES);
    ASSERT_STATUS(try_change(MMB_RING_ADD, nodes + MMB_MAX_NODES, 1), MMB_ERR_ARGUMENT);
    assert_message_has("limit of 10000");

    static uint32_t replicas[MMB_MAX_NODES];
    mmb_ring *ring = open_ring(0);
    ASSERT_OK(mmb_ring_locate_many(ring, &(mmb_key){"k", 1}, 1, MMB_MAX_NODES, replicas, NULL));
    cr_assert_eq(change_ring(MMB_RING_REMOVE, nodes + 1, MMB_MAX_NODES - 1).moved,
                 1 - mmb_ring_share(ring, 0));
    mmb_ring_close(ring);
    free(nodes);
}

static void assert_refused(mmb_ring_action action, const mmb_node *nodes, size_t count,
                           const char *cause)
{
    ASSERT_STATUS(try_change(action, nodes, count), MMB_ERR_ARGUMENT);
    assert_message_has(cause);
    cr_assert(same_bytes(RING, "copy"));
}

Test(ring_api, a_refused_change_changes_nothing)
{
    create_abc();
    copy_over(RING, "copy");
    assert_refused(MMB_RING_ADD, NODES({"d", 1}, {"a", 1}), "'a' is already in");
    assert_refused(MMB_RING_SET, NODES({"a", 2}, {"d", 1}), "'d' is not in");
    assert_refused(MMB_RING_SET, NODES({"a", 0}), "weight of 'a'");
    assert_refused(MMB_RING_SET, NODES({"a", MMB_MAX_WEIGHT}), "weight of 'b'");
    assert_refused(MMB_RING_REMOVE, NODES({"d", 0}), "'d' is not in");
    assert_refused(MMB_RING_REMOVE, NODES({"a", 0}, {"a", 0}), "named twice");
    assert_refused(MMB_RING_REMOVE, NODES({"a", 0}, {"b", 0}, {"c", 0}), "would be empty");
    assert_refused(MMB_RING_REMOVE, NULL, 0, "at least one");
    assert_refused(MMB_RING_CREATE, NODES({"d", 1}), "adds or removes nodes");

    const mmb_ring_change_options options = {.struct_size = sizeof options, .flags = 2};
    ASSERT_STATUS(mmb_ring_change(RING, MMB_RING_ADD, NODES({"d", 1}), &options, NULL, &last_error),
                  MMB_ERR_ARGUMENT);
    ASSERT_STATUS(mmb_ring_create(RING, NULL, NODES({"d", 1}), &last_error), MMB_ERR_EXISTS);
    cr_assert(same_bytes(RING, "copy"));
}

Test(ring_api, a_missing_file_or_version_is_named)
{
    mmb_ring *ring;
    ASSERT_STATUS(try_open_ring(0, &ring), MMB_ERR_SYSTEM);
    ASSERT_STATUS(try_change(MMB_RING_ADD, NODES({"a", 1})), MMB_ERR_SYSTEM);
    cr_assert(last_error.system_error == ENOENT && count_entries(".") == 0);
    create_abc();
    ASSERT_STATUS(try_open_ring(2, &ring), MMB_ERR_ARGUMENT);
    assert_message_has("no version 2");
    cr_assert_null(ring);
}

Test(ring_api, a_wait_for_another_process_can_end)
{
    create_abc();
    const int fd = open(RING, O_RDWR);
    cr_assert_eq(fcntl(fd, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK, .l_len = 1}), 0);
    mmb_ring *ring;
    const mmb_ring_open_options opening = {sizeof opening, .wait.milliseconds = 5};
    const mmb_ring_change_options changing = {sizeof changing, .wait.milliseconds = MMB_WAIT_NEVER};
    ASSERT_STATUS(mmb_ring_open(RING, &opening, &ring, &last_error), MMB_ERR_BUSY);
    ASSERT_STATUS(mmb_ring_change(RING, MMB_RING_ADD, NODES({"d", 1}), &changing, NULL, NULL),
                  MMB_ERR_BUSY);
    close(fd);

    ring = open_ring(0);
    ASSERT_OK(mmb_ring_change(RING, MMB_RING_ADD, NODES({"d", 1}), &changing, NULL, NULL));
    mmb_ring_close(ring);
}

static bool is_stale(const mmb_ring *ring)
{
    bool stale;
    ASSERT_OK(mmb_ring_is_stale(ring, &stale, &last_error));
    return stale;
}

Test(ring_api, a_change_makes_a_snapshot_stale_and_a_dry_run_does_not)
{
    create_abc();
    copy_over(RING, "copy");
    mmb_ring *ring = open_ring(0);
    const uint64_t fingerprint = ring_fingerprint(ring);
    mmb_ring_outcome tried;
    const mmb_ring_change_options dry = {.struct_size = sizeof dry, .flags = MMB_RING_DRY_RUN};
    ASSERT_OK(mmb_ring_change(RING, MMB_RING_ADD, NODES({"d", 4}), &dry, &tried, &last_error));
    cr_assert(tried.version == 2 && tried.moved == 0.5);
    cr_assert(!is_stale(ring) && same_bytes(RING, "copy"));

    cr_assert_eq(change_ring(MMB_RING_ADD, NODES({"d", 4})).moved, 0.5);
    cr_assert(is_stale(ring) && ring_fingerprint(ring) == fingerprint);
    mmb_ring_close(ring);
    ring = open_ring(1);
    cr_assert(is_stale(ring));
    mmb_ring_close(ring);
}

Test(ring_api, a_change_shows_even_if_the_time_and_the_length_do_not)
{
    create_abc();
    unsigned same_lengths = 0;
    for (int round = 0; round < 10; round++) {
        struct stat before;
        mmb_ring *ring = open_ring(0);
        cr_assert(!is_stale(ring) && stat(RING, &before) == 0);
        change_ring(MMB_RING_SET, NODES({"a", 1}));
        const struct timespec times[] = {before.st_atim, before.st_mtim};
        cr_assert(utimensat(AT_FDCWD, RING, times, 0) == 0 && is_stale(ring));
        same_lengths += size_of_file(RING) == (size_t)before.st_size;
        mmb_ring_close(ring);
    }
    cr_assert_gt(same_lengths, 0);
}

Test(ring_api, a_snapshot_outlives_its_file)
{
    for (int way = 0; way < 4; way++) {
        create_ring("other", ring_params(MMB_BALANCED), NODES({"x", 1}, {"y", 1}, {"z", 2}));
        create_abc();
        cr_assert_eq(utimensat(AT_FDCWD, RING, (struct timespec[2]){{1, 0}, {1, 0}}, 0), 0);
        mmb_ring *ring = open_ring(0);
        const uint64_t fingerprint = ring_fingerprint(ring);
        if (way == 0)
            copy_over("other", RING);
        cr_assert(way != 1 || rename("other", RING) == 0);
        cr_assert(way != 2 || truncate(RING, 0) == 0);
        cr_assert(way != 3 || unlink(RING) == 0);
        cr_assert(is_stale(ring) && ring_fingerprint(ring) == fingerprint, "way %d", way);
        mmb_ring_close(ring);
    }
}

static bool change_and_notice(void *ring)
{
    bool before = true;
    bool after = false;
    return mmb_ring_is_stale(ring, &before, NULL) == MMB_OK &&
           mmb_ring_change("../" RING, MMB_RING_ADD, NODES({"d", 1}), NULL, NULL, NULL) == MMB_OK &&
           mmb_ring_is_stale(ring, &after, NULL) == MMB_OK && !before && after;
}

Test(ring_api, staleness_holds_after_chdir_and_fork)
{
    create_abc();
    mmb_ring *ring = open_ring(0);
    cr_assert(mkdir("inner", 0700) == 0 && chdir("inner") == 0 && !is_stale(ring));
    assert_in_child(change_and_notice, ring);
    cr_assert(is_stale(ring));
    mmb_ring_close(ring);
}

static void describe(void *context, const mmb_ring_event *event)
{
    cr_assert_lt(llabs(event->time - time(NULL)), 3600);
    fprintf(context, "%d:%d", (int)event->version, event->action);
    for (uint32_t i = 0; i < event->changed_count; i++)
        fprintf(context, " %s=%u", event->changed[i].name, event->changed[i].weight);
    fprintf(context, " %g %u;", event->moved, event->node_count);
}

Test(ring_api, the_history_tells_each_change)
{
    create_abc();
    change_ring(MMB_RING_ADD, NODES({"e", 2}, {"d", 2}));
    change_ring(MMB_RING_SET, NODES({"a", 2}, {"c", 1}));
    change_ring(MMB_RING_REMOVE, NODES({"e", 7}));

    char text[256] = {0};
    FILE *stream = fmemopen(text, sizeof text, "w");
    ASSERT_OK(mmb_ring_history(RING, describe, stream, &last_error));
    fclose(stream);
    cr_assert_str_eq(text, "1:1 a=1 b=1 c=2 0 3;2:2 d=2 e=2 0.5 5;3:3 a=2 c=1 0.125 5;"
                           "4:4 e=0 0.25 4;");
}
