/* Opens any bytes as a DCSO or Guava filter. One that opens lies within its file, and answers a key
 * in a batch as it does alone. */
#include "fuzz.h"

#include <mmbits/foreign.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    KEYS = 16
};

static mmb_foreign_info check_info(const mmb_foreign *filter, struct choices file)
{
    mmb_foreign_info info = MMB_FOREIGN_INFO_INIT;
    mmb_foreign_get_info(filter, &info);
    REQUIRE(info.format == mmb_foreign_format_of(file.data, file.size));
    REQUIRE(info.file_size == file.size && info.bits / 8 + info.data_size < file.size);
    REQUIRE(info.hash_count > 0 && info.bits > 0 && info.bits_set <= info.bits);
    REQUIRE(info.current_fpr >= 0 && info.current_fpr <= 1);
    REQUIRE(info.bits_set == info.bits ? info.count == MMB_NO_COUNT : info.count <= INT64_MAX);
    return info;
}

static void ask_keys(const mmb_foreign *filter, const mmb_foreign_info *info, struct choices text)
{
    mmb_key keys[KEYS];
    mmb_answer answers[KEYS];
    mmb_error err;
    for (size_t i = 0; i < KEYS; i++)
        keys[i] = choose_key(&text);
    const mmb_status status = mmb_foreign_has_many(filter, keys, KEYS, answers, &err);
    if (status != MMB_OK) {
        REQUIRE(status == MMB_ERR_KEY && info->keys == MMB_KEYS_INT);
        check_error(status, &err);
    }

    for (size_t i = 0; i < KEYS; i++) {
        mmb_answer alone;
        (void)mmb_foreign_has_many(filter, &keys[i], 1, &alone, NULL);
        REQUIRE(alone == answers[i]);
        REQUIRE(alone != MMB_YES || info->bits_set > 0);
        REQUIRE(alone != MMB_NO || info->bits_set < info->bits);
    }
}

static void ask_value(const mmb_foreign *filter, int64_t value)
{
    char text[32];
    const mmb_key key = {text, (size_t)snprintf(text, sizeof text, "%lld", (long long)value)};
    mmb_answer answers[2];
    REQUIRE(mmb_foreign_has_many(filter, &key, 1, &answers[0], NULL) == MMB_OK);
    REQUIRE(mmb_foreign_has_ints(filter, &value, 1, &answers[1], NULL) == MMB_OK);
    REQUIRE(answers[0] == answers[1]);
}

/* The file's bytes serve as the keys too. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct choices file = {data, size};
    mmb_foreign_options options = MMB_FOREIGN_OPTIONS_INIT;
    options.keys = choose_byte(&file) % 2 ? MMB_KEYS_INT : MMB_KEYS_BYTES;
    const int fd = memfd_create("filter", MFD_CLOEXEC);
    REQUIRE(fd >= 0 && write(fd, file.data, file.size) == (ssize_t)file.size);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);

    mmb_foreign *filter;
    mmb_error err;
    const mmb_status status = mmb_foreign_open(path, &options, &filter, &err);
    REQUIRE((status == MMB_OK) == (filter != NULL));
    if (filter) {
        const mmb_foreign_info info = check_info(filter, file);
        ask_keys(filter, &info, file);
        while (info.keys == MMB_KEYS_INT && file.size > 0)
            ask_value(filter, (int64_t)choose_number(&file));
    } else {
        check_error(status, &err);
    }
    mmb_foreign_close(filter);
    close(fd);
    return 0;
}
