/* Sets in a buffer, and inside another file. */
#include "support.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

SCRATCH_SUITE(embedded);

enum {
    MEMBERS = 30000,
    STEP = 61,
};

static const mmb_kind every_kind[] = {MMB_BLOOM, MMB_BITMAP,  MMB_COUNTING, MMB_TALLY,
                                      MMB_EXACT, MMB_GROWING, MMB_WINDOW,   MMB_STATIC};
static int64_t members[MEMBERS];

static void build_sample(const char *path, mmb_kind kind)
{
    for (size_t i = 0; i < MEMBERS; i++)
        members[i] = (int64_t)i * STEP;
    build_ints(path, params_of_kind(kind), members, MEMBERS);
}

/* The file's bytes start `skew` bytes into the result, and end where that does. */
static uint8_t *read_file(const char *path, size_t skew)
{
    const size_t size = size_of_file(path);
    uint8_t *bytes = malloc(skew + size);
    const int fd = open(path, O_RDONLY);
    cr_assert_eq(read(fd, bytes + skew, size), (ssize_t)size);
    close(fd);
    return bytes;
}

/* Makes the file "outer", with the set at `offset` and `trailer` bytes after it. */
static int embed(const char *path, size_t offset, size_t trailer)
{
    const size_t size = size_of_file(path);
    uint8_t *bytes = read_file(path, 0);
    const int fd = open("outer", O_RDWR | O_CREAT | O_TRUNC, 0600);
    cr_assert_eq(pwrite(fd, bytes, size, (off_t)offset), (ssize_t)size);
    cr_assert_eq(ftruncate(fd, (off_t)(offset + size + trailer)), 0);
    free(bytes);
    return fd;
}

static void assert_answers_as_file(mmb_set *set, const char *path)
{
    mmb_set *file = open_set(path);
    cr_assert_eq(count_found(set, members, MEMBERS), MEMBERS);
    for (int64_t value = 0; value < 3 * SAMPLE_SPAN; value += 997)
        cr_assert_eq(has_int(set, value), has_int(file, value));
    cr_assert_eq(count_members(set), count_members(file));
    cr_assert_eq(info_of(set).file_size, size_of_file(path));
    cr_assert_eq(info_of(set).state, MMB_SEALED);
    assert_verifies(set);

    mmb_set *fresh;
    ASSERT_OK(mmb_refresh(set, &fresh, &last_error));
    cr_assert_null(fresh);
    close_set(file);
}

Test(embedded, a_buffer_of_any_kind_answers_as_its_file_at_any_alignment)
{
    static const size_t skews[] = {0, 8, 3};
    for (size_t k = 0; k < COUNT_OF(every_kind); k++) {
        unlink("set");
        build_sample("set", every_kind[k]);
        for (size_t s = 0; s < COUNT_OF(skews); s++) {
            uint8_t *bytes = read_file("set", skews[s]);
            mmb_set *set;
            ASSERT_OK(
                mmb_open_buffer(bytes + skews[s], size_of_file("set"), NULL, &set, &last_error));
            assert_answers_as_file(set, "set");
            close_set(set);
            free(bytes);
        }
    }
}

Test(embedded, a_part_of_a_file_of_any_kind_answers_as_its_file_at_any_offset)
{
    /* At 3600 the header's checksum is in another page than its start. */
    static const size_t offsets[] = {0, 8, 3600, 65536, 1001};
    for (size_t k = 0; k < COUNT_OF(every_kind); k++) {
        unlink("set");
        build_sample("set", every_kind[k]);
        for (size_t i = 0; i < COUNT_OF(offsets); i++) {
            const bool has_trailer = i % 2 == 0;
            const int fd = embed("set", offsets[i], has_trailer ? 100 : 0);
            mmb_set *set;
            ASSERT_OK(mmb_open_fd(fd, offsets[i], has_trailer ? size_of_file("set") : 0, NULL, &set,
                                  &last_error));
            close(fd);
            assert_answers_as_file(set, "set");
            close_set(set);
        }
    }
}

Test(embedded, a_buffer_is_not_copied_and_damage_to_it_is_found_at_first_use)
{
    for (size_t k = 0; k < COUNT_OF(every_kind); k++) {
        unlink("set");
        build_sample("set", every_kind[k]);
        const size_t size = size_of_file("set");
        uint8_t *bytes = read_file("set", 0);
        mmb_set *set;
        ASSERT_OK(mmb_open_buffer(bytes, size, NULL, &set, &last_error));

        size_t last_used = size - 1;
        while (bytes[last_used] == 0)
            last_used--;
        bytes[last_used] ^= 1;
        static mmb_answer answers[MEMBERS];
        mmb_state state;
        ASSERT_STATUS(mmb_has_ints(set, members, MEMBERS, answers, &last_error), MMB_ERR_DAMAGED);
        assert_message_has("the buffer: damaged");
        ASSERT_STATUS(mmb_verify(set, NULL, NULL, &state, &last_error), MMB_ERR_DAMAGED);
        ASSERT_STATUS(mmb_save(set, "copy", NULL, &last_error), MMB_ERR_DAMAGED);
        close_set(set);
        free(bytes);
    }
}

Test(embedded, a_buffer_that_is_used_for_something_else_gives_no_answer)
{
    build_sample("set", MMB_EXACT);
    uint8_t *bytes = read_file("set", 0);
    mmb_set *set;
    ASSERT_OK(mmb_open_buffer(bytes, size_of_file("set"), NULL, &set, &last_error));
    cr_assert(has_int(set, STEP));
    memset(bytes, 0, size_of_file("set"));
    ASSERT_STATUS(mmb_has_int(set, STEP, &(bool){0}, &last_error), MMB_ERR_REPLACED);
    close_set(set);
    free(bytes);
}

Test(embedded, bytes_of_any_other_length_are_refused)
{
    build_sample("set", MMB_BITMAP);
    const size_t size = size_of_file("set");
    uint8_t *whole = read_file("set", 0);
    const size_t lengths[] = {100, 511, 512, 1023, 1024, 5000, size - 65536, size - 1, size + 1};
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        uint8_t *bytes = calloc(lengths[i], 1);
        memcpy(bytes, whole, lengths[i] < size ? lengths[i] : size);
        mmb_set *set;
        ASSERT_STATUS(mmb_open_buffer(bytes, lengths[i], NULL, &set, &last_error), MMB_ERR_DAMAGED);
        assert_message_has(lengths[i] < size ? "truncated" : "too long");
        cr_assert_null(set);
        free(bytes);
    }
    free(whole);

    mmb_set *set;
    ASSERT_STATUS(mmb_open_buffer(NULL, 0, NULL, &set, &last_error), MMB_ERR_FOREIGN);
    ASSERT_STATUS(mmb_open_buffer("<html>Not found", 15, NULL, &set, &last_error), MMB_ERR_FOREIGN);
}

Test(embedded, a_part_must_lie_within_a_regular_file)
{
    build_sample("set", MMB_EXACT);
    const size_t size = size_of_file("set");
    const int fd = embed("set", 64, 0);
    mmb_set *set;
    ASSERT_STATUS(mmb_open_fd(fd, 64, size + 1, NULL, &set, &last_error), MMB_ERR_DAMAGED);
    ASSERT_STATUS(mmb_open_fd(fd, 64, UINT64_MAX, NULL, &set, &last_error), MMB_ERR_DAMAGED);
    ASSERT_STATUS(mmb_open_fd(fd, UINT64_MAX, 0, NULL, &set, &last_error), MMB_ERR_DAMAGED);
    ASSERT_STATUS(mmb_open_fd(fd, 64, size - 64, NULL, &set, &last_error), MMB_ERR_DAMAGED);
    ASSERT_STATUS(mmb_open_fd(fd, 56, 0, NULL, &set, &last_error), MMB_ERR_FOREIGN);
    assert_message_has("at byte 56");

    int ends[2];
    cr_assert_eq(pipe(ends), 0);
    ASSERT_STATUS(mmb_open_fd(ends[0], 0, 0, NULL, &set, &last_error), MMB_ERR_FOREIGN);
    ASSERT_STATUS(mmb_open_fd(-1, 0, 0, NULL, &set, &last_error), MMB_ERR_SYSTEM);
}

Test(embedded, truncating_the_outer_file_is_an_error)
{
    mmb_catch_bus_errors();
    build_sample("set", MMB_BLOOM);
    const int fd = embed("set", 3600, 0);
    mmb_set *set;
    ASSERT_OK(mmb_open_fd(fd, 3600, 0, NULL, &set, &last_error));
    cr_assert_eq(count_found(set, members, MEMBERS), MEMBERS);
    cr_assert_eq(ftruncate(fd, 0), 0);
    ASSERT_STATUS(mmb_has_int(set, STEP, &(bool){0}, &last_error), MMB_ERR_REPLACED);
    close_set(set);
}

Test(embedded, a_copy_of_a_live_file_is_refused_and_its_snapshot_is_not)
{
    for (size_t k = 0; k < COUNT_OF(kinds_that_add); k++) {
        mmb_set *writer = start_live("live", sample_params(kinds_that_add[k]));
        add_int(writer, 7);
        uint8_t *bytes = read_file("live", 0);
        mmb_set *set;
        ASSERT_STATUS(mmb_open_buffer(bytes, size_of_file("live"), NULL, &set, &last_error),
                      MMB_ERR_ABANDONED);
        assert_message_has("not sealed");
        free(bytes);

        mmb_buffer snapshot;
        ASSERT_OK(mmb_save_buffer(writer, NULL, &snapshot, &last_error));
        add_int(writer, 8);
        close_set(writer);
        ASSERT_OK(mmb_open_buffer(snapshot.data, snapshot.size, NULL, &set, &last_error));
        cr_assert(has_int(set, 7) && !has_int(set, 8));
        assert_verifies(set);
        close_set(set);
        mmb_buffer_free(&snapshot);
    }
}

Test(embedded, it_has_the_options_of_a_file_but_cannot_be_written)
{
    build_sample("set", MMB_BLOOM);
    const size_t size = size_of_file("set");
    uint8_t *bytes = read_file("set", 0);
    mmb_set *set;
    mmb_open_options options = {.struct_size = sizeof options, .flags = MMB_OPEN_WRITE};
    ASSERT_STATUS(mmb_open_buffer(bytes, size, &options, &set, &last_error), MMB_ERR_ARGUMENT);
    options.flags = MMB_OPEN_BULK;
    options.keys = MMB_KEYS_IP;
    ASSERT_STATUS(mmb_open_buffer(bytes, size, &options, &set, &last_error), MMB_ERR_MISMATCH);
    options.keys = MMB_KEYS_INT;
    ASSERT_OK(mmb_open_buffer(bytes, size, &options, &set, &last_error));
    ASSERT_STATUS(mmb_add(set, text_key("1"), &last_error), MMB_ERR_ARGUMENT);
    close_set(set);
    free(bytes);
}
