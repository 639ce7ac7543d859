/* Static filters that break a rule. damage_test.c has those that only break a checksum. */
#include "static_support.h"

#include "kinds/static/static.h"

SCRATCH_SUITE(static_damage);

enum {
    COUNT = 40000,
    SHARDS = 16,
    WIDTH = 32,
    ASKED = 2000,
};

static int64_t values[COUNT];
static mmb_header header;
static uint8_t payload[3 * MMB_CHUNK_SIZE];

/* Builds "set", and reads it. */
static void build_sample(void)
{
    for (size_t i = 0; i < COUNT; i++)
        values[i] = (int64_t)i;
    build_ints("set", static_params(MMB_KEYS_INT, WIDTH), values, COUNT);
    mmb_set *set = open_set("set");
    header = set->file.header;
    cr_assert(header.chunks == 3 && field_of(set, "shards") == SHARDS);
    memcpy(payload, set->file.payload, header.payload_size);
    close_set(set);
}

/* Writes "forged", with one word of the payload changed and every checksum right. */
static void forge(size_t offset, uint64_t word)
{
    const uint64_t saved = mmb_load64(payload + offset);
    mmb_spool spool = {.file.folder = "."};
    mmb_store64(payload + offset, word);
    ASSERT_OK(mmb_spool_write(&spool, payload, header.payload_size, &last_error));
    mmb_store64(payload + offset, saved);

    const mmb_build_options options = MMB_BUILD_OPTIONS_INIT;
    const mmb_payload_part part = {&spool, 0};
    mmb_header forged = header;
    mmb_output output;
    ASSERT_OK(mmb_output_begin(&output, "forged", &options.wait, &last_error));
    ASSERT_OK(mmb_write_immutable(
        &output, &forged, (mmb_spooled_payload){&part, 1, header.payload_size}, 1, &last_error));
    ASSERT_OK(mmb_output_publish(&output, &last_error));
    mmb_output_end(&output);
    mmb_spool_free(&spool);
}

static uint64_t entry_of(size_t shard)
{
    return mmb_load64(payload + shard * sizeof(uint64_t));
}

/* Asks for some members, each by itself. Returns how many met damage; any other must be found. */
static size_t count_refused(mmb_set *set)
{
    size_t refused = 0;
    for (size_t i = 0; i < ASKED; i++) {
        bool found;
        const mmb_status status = mmb_has_int(set, values[i], &found, NULL);
        if (status == MMB_OK ? !found : status != MMB_ERR_DAMAGED || found)
            cr_assert_fail("member %zu gave status %d and %d", i, status, found);
        refused += status != MMB_OK;
    }
    return refused;
}

static void assert_batch_is_refused(mmb_set *set, const char *fault)
{
    static mmb_answer answers[COUNT];
    ASSERT_STATUS(mmb_has_ints(set, values, COUNT, answers, &last_error), MMB_ERR_DAMAGED);
    assert_message_has(fault);
}

Test(static_damage, a_forgery_that_changes_nothing_is_the_same_file)
{
    build_sample();
    forge(0, entry_of(0));
    cr_assert(same_bytes("set", "forged"));
}

Test(static_damage, a_lookup_in_a_shard_that_is_out_of_place_fails)
{
    build_sample();
    const uint64_t block = (uint64_t)1 << MMB_ATTEMPT_BITS;
    const struct {
        size_t shard;
        uint64_t entry;
    } forgeries[] = {
        {0, UINT64_MAX},
        {0, entry_of(1) - (MMB_ROW_BLOCKS - 1) * block},
        {5, UINT64_MAX},
        {SHARDS, 0},
        {SHARDS, entry_of(SHARDS) + block},
    };
    for (size_t i = 0; i < COUNT_OF(forgeries); i++) {
        forge(forgeries[i].shard * sizeof(uint64_t), forgeries[i].entry);
        mmb_set *set = open_set("forged");
        assert_batch_is_refused(set, "out of place");
        const size_t refused = count_refused(set);
        cr_assert(refused > ASKED / SHARDS / 2 && refused < 3 * ASKED / SHARDS, "case %zu", i);
        cr_assert(mmb_all_readable(&set->file));
        assert_batch_is_refused(set, "out of place");
        close_set(set);
        ASSERT_STATUS(verify_file("forged"), MMB_ERR_DAMAGED);
        assert_message_has("out of place");
    }
}

Test(static_damage, a_verifier_checks_what_a_lookup_does_not)
{
    build_sample();
    const size_t directory_size = (SHARDS + 1) * sizeof(uint64_t);
    const struct {
        size_t offset;
        uint64_t word;
        const char *fault;
    } forgeries[] = {
        {0, entry_of(0) + (1 << MMB_ATTEMPT_BITS), "out of place"},
        {directory_size - 8, entry_of(SHARDS) + 1, "out of place"},
        {directory_size - 8, entry_of(SHARDS) - (1 << MMB_ATTEMPT_BITS), "out of place"},
        {directory_size, 1, "padding"},
        {header.payload_size - 8, (uint64_t)1 << 63, "padding"},
    };
    for (size_t i = 0; i < COUNT_OF(forgeries); i++) {
        forge(forgeries[i].offset, forgeries[i].word);
        ASSERT_STATUS(verify_file("forged"), MMB_ERR_DAMAGED);
        assert_message_has(forgeries[i].fault);
    }
}

Test(static_damage, a_damaged_chunk_fails_only_the_lookups_that_need_it)
{
    build_sample();
    for (uint64_t chunk = 0; chunk < header.chunks; chunk++) {
        copy_file("set", "copy", true);
        flip_bits("copy", mmb_chunk_offset(&header, chunk) + 8, 1);
        mmb_set *set = open_set("copy");
        const size_t refused = count_refused(set);
        /* The first has the directory. */
        cr_assert(chunk == 0 ? refused == ASKED : refused > 0 && refused < ASKED / 2);
        assert_batch_is_refused(set, "damaged");
        close_set(set);
    }
}

Test(static_damage, a_header_with_impossible_fields_is_flawed)
{
    build_sample();
    const uint64_t blocks = mmb_static_totals_of(&header).blocks;
    const struct {
        size_t at;
        size_t size;
        uint64_t value;
        size_t flaw_at;
    } forgeries[] = {
        {AT_HASH_ID, 1, HASH_NONE, AT_HASH_ID},
        {AT_WIDTH, 1, 1, AT_WIDTH},
        {AT_WIDTH, 1, 33, AT_WIDTH},
        {AT_WIDTH, 1, WIDTH - 1, AT_FPR},
        {AT_FPR, 8, UINT64_MAX, AT_FPR},
        {AT_BLOCKS, 8, UINT64_MAX / WIDTH + 1, AT_BLOCKS},
        {AT_BLOCKS, 8, MMB_MAX_IMMUTABLE_SIZE / WIDTH, AT_BLOCKS},
        {AT_HASHES, 8, 0, AT_BLOCKS},
        {AT_HASHES, 8, blocks * MMB_BLOCK_SLOTS + 1, AT_HASHES},
        {AT_SHARDS, 8, 0, AT_SHARDS},
        {AT_SHARDS, 8, blocks / MMB_ROW_BLOCKS + 1, AT_SHARDS},
        {AT_HEX_DIGITS, 8, 32, AT_HEX_DIGITS},
        {AT_STATIC_END, 1, 1, AT_STATIC_END},
    };
    for (size_t i = 0; i < COUNT_OF(forgeries); i++) {
        uint8_t bytes[MMB_HEADER_SIZE];
        memcpy(bytes, header.bytes, sizeof bytes);
        memcpy(bytes + forgeries[i].at, &forgeries[i].value, forgeries[i].size);
        mmb_header read;
        const mmb_flaw flaw = mmb_header_read(bytes, &read);
        cr_expect(flaw.text && flaw.at == forgeries[i].flaw_at, "case %zu", i);
    }
}
