#include "support.h"

#include "store/hold.h"

#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

mmb_error last_error;
static char scratch[PATH_MAX];

void enter_scratch(void)
{
    const char *parent = getenv("TMPDIR");
    snprintf(scratch, sizeof scratch, "%s/mmbits-test-XXXXXX", parent ? parent : "/tmp");
    cr_assert(mkdtemp(scratch) && chdir(scratch) == 0, "cannot make %s", scratch);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status;
    (void)type;
    (void)place;
    return remove(path);
}

void remove_scratch(void)
{
    nftw(scratch, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

void check_status(mmb_status actual, mmb_status expected, const char *call, const char *file,
                  int line)
{
    cr_assert_eq(actual, expected, "%s:%d: %s gave status %d, not %d; last message: %s", file, line,
                 call, actual, expected, last_error.message);
    if (actual != MMB_OK && strstr(call, "last_error")) {
        cr_assert_eq(last_error.status, actual, "%s:%d: the error has another status", file, line);
        cr_assert(last_error.message[0], "%s:%d: the error has no message", file, line);
    }
}

void assert_message_has(const char *text)
{
    cr_assert(strstr(last_error.message, text), "\"%s\" lacks \"%s\"", last_error.message, text);
}

uint64_t next_random(uint64_t *state)
{
    uint64_t bits = *state += 0x9e3779b97f4a7c15u;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9u;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebu;
    return bits ^ (bits >> 31);
}

int64_t *random_ints(uint64_t seed, size_t count)
{
    int64_t *values = calloc(count, sizeof *values);
    cr_assert_not_null(values);
    for (size_t i = 0; i < count; i++)
        values[i] = (int64_t)next_random(&seed);
    return values;
}

mmb_key text_key(const char *text)
{
    return (mmb_key){text, strlen(text)};
}

mmb_params bloom_params(mmb_key_rule rule, uint64_t capacity, double fpr)
{
    mmb_params params = MMB_PARAMS_INIT;
    params.kind = MMB_BLOOM;
    params.keys = rule;
    params.capacity = capacity;
    params.fpr = fpr;
    return params;
}

mmb_params bitmap_params(int64_t base, uint64_t span)
{
    mmb_params params = MMB_PARAMS_INIT;
    params.kind = MMB_BITMAP;
    params.base = base;
    params.span = span;
    return params;
}

mmb_params with_counters(mmb_params params)
{
    params.kind = params.kind == MMB_BITMAP ? MMB_TALLY : MMB_COUNTING;
    return params;
}

const mmb_kind kinds_that_add[] = {MMB_BLOOM, MMB_BITMAP,  MMB_COUNTING,
                                   MMB_TALLY, MMB_GROWING, MMB_WINDOW};

mmb_params sample_params(mmb_kind kind)
{
    mmb_params params = mmb_kind_has(kind, MMB_TRAIT_EXACT)
                            ? bitmap_params(0, SAMPLE_SPAN)
                            : bloom_params(MMB_KEYS_INT, 100000, 1e-6);
    params.kind = kind;
    params.window_milliseconds = mmb_kind_has(kind, MMB_TRAIT_FORGETS) ? 86400000 : 0;
    return params;
}

mmb_params params_of_kind(mmb_kind kind)
{
    if (mmb_kind_has(kind, MMB_TRAIT_ADDS))
        return sample_params(kind);
    return (mmb_params){.struct_size = sizeof(mmb_params), .kind = kind, .keys = MMB_KEYS_INT};
}

mmb_builder *start_build(const char *path, mmb_params params, const mmb_build_options *options)
{
    mmb_builder *builder = NULL;
    ASSERT_OK(mmb_build_start(path, &params, options, &builder, &last_error));
    return builder;
}

void finish_build(mmb_builder *builder)
{
    ASSERT_OK(mmb_build_finish(builder, &last_error));
}

void build_ints(const char *path, mmb_params params, const int64_t *values, size_t count)
{
    mmb_builder *builder = start_build(path, params, NULL);
    ASSERT_OK(mmb_build_add_ints(builder, values, count, &last_error));
    finish_build(builder);
}

void build_texts(const char *path, mmb_params params, const char *const *texts)
{
    mmb_builder *builder = start_build(path, params, NULL);
    for (; *texts; texts++)
        ASSERT_OK(mmb_build_add(builder, text_key(*texts), &last_error));
    finish_build(builder);
}

mmb_status try_build(const char *path, mmb_params params, uint32_t flags, const char *key)
{
    mmb_build_options options = MMB_BUILD_OPTIONS_INIT;
    options.flags = flags;
    options.wait.milliseconds = MMB_WAIT_NEVER;
    mmb_builder *builder = NULL;
    mmb_status status = mmb_build_start(path, &params, &options, &builder, &last_error);
    if (status == MMB_OK && key)
        status = mmb_build_add(builder, text_key(key), &last_error);
    if (status == MMB_OK)
        return mmb_build_finish(builder, &last_error);
    mmb_build_cancel(builder);
    return status;
}

void create_set(const char *path, mmb_params params)
{
    ASSERT_OK(mmb_create(path, &params, &last_error));
}

mmb_status open_at_once(const char *path, uint32_t flags, mmb_set **set)
{
    mmb_open_options options = MMB_OPEN_OPTIONS_INIT;
    options.flags = flags;
    options.wait.milliseconds = MMB_WAIT_NEVER;
    return mmb_open(path, &options, set, &last_error);
}

mmb_set *open_with(const char *path, uint32_t flags)
{
    mmb_set *set = NULL;
    ASSERT_OK(open_at_once(path, flags, &set));
    return set;
}

mmb_set *start_live(const char *path, mmb_params params)
{
    unlink(path);
    create_set(path, params);
    return open_with(path, MMB_OPEN_WRITE);
}

void add_int(mmb_set *set, int64_t value)
{
    ASSERT_OK(mmb_add_int(set, value, &last_error));
}

bool remove_int(mmb_set *set, int64_t value)
{
    bool found = false;
    ASSERT_OK(mmb_remove_int(set, value, &found, &last_error));
    return found;
}

void outwait_lease(void)
{
    const int64_t end = mmb_coarse_clock() + MMB_LEASE_NANOSECONDS;
    while (mmb_coarse_clock() < end)
        usleep(1000);
}

void assert_in_child(bool (*work)(void *context), void *context)
{
    pid_t child = fork();
    if (child == 0)
        _exit(work(context) ? 0 : 1);
    int status = 0;
    cr_assert(child > 0 && waitpid(child, &status, 0) == child);
    cr_assert_eq(status, 0, "the child ended with wait status %#x", (unsigned)status);
}

static bool add_without_closing(void *path)
{
    mmb_set *set = NULL;
    return open_at_once(path, MMB_OPEN_WRITE, &set) == MMB_OK &&
           mmb_add_int(set, 7, NULL) == MMB_OK;
}

void abandon(const char *path)
{
    assert_in_child(add_without_closing, (void *)path);
}

mmb_set *open_set(const char *path)
{
    mmb_set *set = NULL;
    ASSERT_OK(mmb_open(path, NULL, &set, &last_error));
    return set;
}

void close_set(mmb_set *set)
{
    ASSERT_OK(mmb_close(set, &last_error));
}

bool has_text(mmb_set *set, const char *text)
{
    bool found = false;
    ASSERT_OK(mmb_has(set, text_key(text), &found, &last_error));
    return found;
}

bool has_int(mmb_set *set, int64_t value)
{
    bool found = false;
    ASSERT_OK(mmb_has_int(set, value, &found, &last_error));
    return found;
}

size_t count_found(mmb_set *set, const int64_t *values, size_t count)
{
    mmb_answer *answers = malloc(count);
    cr_assert_not_null(answers);
    ASSERT_OK(mmb_has_ints(set, values, count, answers, &last_error));
    size_t found = 0;
    for (size_t i = 0; i < count; i++)
        found += answers[i] == MMB_YES;
    free(answers);
    return found;
}

uint64_t count_members(mmb_set *set)
{
    uint64_t count = 0;
    ASSERT_OK(mmb_count(set, &count, &last_error));
    return count;
}

mmb_info info_of(mmb_set *set)
{
    mmb_info info = MMB_INFO_INIT;
    ASSERT_OK(mmb_get_info(set, &info, &last_error));
    return info;
}

uint64_t count_saturated(mmb_set *set)
{
    uint64_t count = UINT64_MAX;
    ASSERT_OK(mmb_count_saturated(set, &count, &last_error));
    return count;
}

void assert_verifies(mmb_set *set)
{
    mmb_state state = MMB_ABANDONED;
    ASSERT_OK(mmb_verify(set, NULL, NULL, &state, &last_error));
    cr_assert_eq(state, MMB_SEALED);
}

bool file_has(const char *path, const char *key)
{
    mmb_set *set = open_set(path);
    bool found = has_text(set, key);
    close_set(set);
    return found;
}

mmb_state state_of(const char *path)
{
    mmb_set *set = open_set(path);
    mmb_state state = info_of(set).state;
    close_set(set);
    return state;
}

mmb_status verify_file(const char *path)
{
    mmb_set *set = NULL;
    mmb_state state = MMB_SEALED;
    mmb_status status = mmb_open(path, NULL, &set, &last_error);
    if (status == MMB_OK)
        status = mmb_verify(set, NULL, NULL, &state, &last_error);
    close_set(set);
    return status;
}

size_t size_of_file(const char *path)
{
    struct stat status;
    cr_assert_eq(stat(path, &status), 0, "%s is missing", path);
    return (size_t)status.st_size;
}

void write_text_file(const char *path, const char *text)
{
    FILE *file = fopen(path, "w");
    cr_assert(file && fputs(text, file) >= 0 && fclose(file) == 0, "cannot write %s", path);
}

void flip_bits(const char *path, size_t offset, unsigned mask)
{
    uint8_t byte = 0;
    int fd = open(path, O_RDWR);
    cr_assert(fd >= 0 && pread(fd, &byte, 1, (off_t)offset) == 1);
    byte ^= (uint8_t)mask;
    cr_assert(pwrite(fd, &byte, 1, (off_t)offset) == 1 && close(fd) == 0);
}

void zero_bytes(const char *path, size_t offset, size_t size)
{
    void *zeros = calloc(size, 1);
    int fd = open(path, O_WRONLY);
    cr_assert(zeros && pwrite(fd, zeros, size, (off_t)offset) == (ssize_t)size && close(fd) == 0);
    free(zeros);
}

void copy_file(const char *from, const char *to, bool truncating)
{
    int source = open(from, O_RDONLY);
    int target = open(to, O_WRONLY | O_CREAT | (truncating ? O_TRUNC : 0), 0600);
    cr_assert(source >= 0 && target >= 0, "cannot copy %s to %s", from, to);
    char block[16384];
    for (ssize_t size; (size = read(source, block, sizeof block)) != 0;)
        cr_assert(size > 0 && write(target, block, (size_t)size) == size);
    cr_assert(ftruncate(target, lseek(source, 0, SEEK_CUR)) == 0);
    cr_assert(close(source) == 0 && close(target) == 0);
}

bool same_bytes(const char *path, const char *other_path)
{
    FILE *file = fopen(path, "rb");
    FILE *other = fopen(other_path, "rb");
    cr_assert(file && other, "cannot read %s and %s", path, other_path);
    char block[16384];
    char other_block[sizeof block];
    bool same = true;
    for (size_t size = 1; same && size > 0;) {
        size = fread(block, 1, sizeof block, file);
        same = size == fread(other_block, 1, sizeof block, other) &&
               memcmp(block, other_block, size) == 0;
    }
    fclose(file);
    fclose(other);
    return same;
}

size_t count_entries(const char *folder)
{
    DIR *listing = opendir(folder);
    cr_assert_not_null(listing);
    size_t count = 0;
    for (const struct dirent *entry; (entry = readdir(listing));)
        count += strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
    closedir(listing);
    return count;
}
