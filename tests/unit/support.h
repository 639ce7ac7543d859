/* What the tests of the public API share. A helper fails the test when a call in it fails.
 *
 * Criterion gives each test a process of its own, so a test may change its folder and limits. */
#ifndef MMBITS_TESTS_SUPPORT_H
#define MMBITS_TESTS_SUPPORT_H

#include <criterion/criterion.h>
#include <mmbits/mmbits.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* A suite whose tests each start in a new empty folder. */
#define SCRATCH_SUITE(name) TestSuite(name, .init = enter_scratch, .fini = remove_scratch)
void enter_scratch(void);
void remove_scratch(void);

/* Pass &last_error to the call, so that a failure shows its message. */
extern mmb_error last_error;
#define ASSERT_STATUS(call, expected) check_status((call), (expected), #call, __FILE__, __LINE__)
#define ASSERT_OK(call) ASSERT_STATUS(call, MMB_OK)
void check_status(mmb_status actual, mmb_status expected, const char *call, const char *file,
                  int line);
void assert_message_has(const char *text);

/* SplitMix64: the same state gives the same numbers, and none repeats. */
uint64_t next_random(uint64_t *state);
/* From a sequence that starts alike in every test. */
static inline uint64_t random_below(uint64_t limit)
{
    static uint64_t state = 1;
    return next_random(&state) % limit;
}
/* The caller frees the result. */
int64_t *random_ints(uint64_t seed, size_t count);

mmb_key text_key(const char *text);
mmb_params bloom_params(mmb_key_rule rule, uint64_t capacity, double fpr);
mmb_params bitmap_params(int64_t base, uint64_t span);
/* The same, for the kind that counts: a counting filter, or a tally. */
mmb_params with_counters(mmb_params params);

/* A set of integers, a few chunks long, with room for 100,000 of those below SAMPLE_SPAN. None
 * expires within a day. */
mmb_params sample_params(mmb_kind kind);
#define SAMPLE_SPAN ((int64_t)1 << 21)
extern const mmb_kind kinds_that_add[6];

/* Those of the sample if the kind adds, and otherwise its defaults for integers. */
mmb_params params_of_kind(mmb_kind kind);

mmb_builder *start_build(const char *path, mmb_params params, const mmb_build_options *options);
void finish_build(mmb_builder *builder);
void build_ints(const char *path, mmb_params params, const int64_t *values, size_t count);
/* Builds a file of the given strings. */
#define BUILD_TEXTS(path, params, ...)                                                             \
    build_texts(path, params, (const char *[]){__VA_ARGS__, NULL})
void build_texts(const char *path, mmb_params params, const char *const *texts);
/* Never waits. The status of whichever step fails first. `key` may be NULL. */
mmb_status try_build(const char *path, mmb_params params, uint32_t flags, const char *key);

void create_set(const char *path, mmb_params params);
/* Neither the call nor the handle ever waits. It asserts nothing, so a child may call it. */
mmb_status open_at_once(const char *path, uint32_t flags, mmb_set **set);
mmb_set *open_with(const char *path, uint32_t flags);
/* Removes any old file, creates the set and opens it for writing. */
mmb_set *start_live(const char *path, mmb_params params);
void add_int(mmb_set *set, int64_t value);
/* Whether the value was present. */
bool remove_int(mmb_set *set, int64_t value);
/* After this, a writer's next change looks at its path and its session. */
void outwait_lease(void);

/* Runs `work` in a child, which then ends without closing anything, and expects it to return true.
 * `work` must not assert: Criterion would hang. */
void assert_in_child(bool (*work)(void *context), void *context);
/* A writer adds the key 7 to the file, and dies. */
void abandon(const char *path);

mmb_set *open_set(const char *path);
void close_set(mmb_set *set);
bool has_text(mmb_set *set, const char *text);
bool has_int(mmb_set *set, int64_t value);
size_t count_found(mmb_set *set, const int64_t *values, size_t count);
uint64_t count_members(mmb_set *set);
mmb_info info_of(mmb_set *set);
uint64_t count_saturated(mmb_set *set);
void assert_verifies(mmb_set *set);

/* These open the file for themselves. */
bool file_has(const char *path, const char *key);
mmb_state state_of(const char *path);
mmb_status verify_file(const char *path);

size_t size_of_file(const char *path);
void write_text_file(const char *path, const char *text);
void flip_bits(const char *path, size_t offset, unsigned mask);
void zero_bytes(const char *path, size_t offset, size_t size);
/* Overwrites any file at `to`. cp truncates it first, and rsync --inplace does not. */
void copy_file(const char *from, const char *to, bool truncating);
bool same_bytes(const char *path, const char *other_path);
size_t count_entries(const char *folder);

#endif
