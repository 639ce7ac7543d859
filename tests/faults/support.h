/* What the fault tests share: checks that end the program, and small sets of known keys. */
#ifndef FAULTS_SUPPORT_H
#define FAULTS_SUPPORT_H

#include "clock.h"

#include <mmbits/mmbits.h>

#include <stdio.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* What the test is doing, which starts the message of a failure. */
extern char situation[256];
#define DESCRIBE(...) snprintf(situation, sizeof situation, __VA_ARGS__)

_Noreturn void fail(const char *format, ...) __attribute__((format(printf, 1, 2)));
#define REQUIRE(condition, ...) ((condition) ? (void)0 : fail(__VA_ARGS__))

/* For the last argument of every call to the library. */
extern mmb_error err;
#define MUST(call) REQUIRE((call) == MMB_OK, "%s: %s", #call, err.message)

/* Whether a call succeeded. If not, it must have blamed the system, and said why. */
bool succeeded(mmb_status status);

/* The one source of chance, so that a seed repeats a run. */
void seed_random(uint64_t seed);
unsigned random_below(size_t limit);

mmb_kind kind_named(const char *name);
bool is_dense(mmb_kind kind);
bool has_stages(mmb_kind kind);
bool can_remove(mmb_kind kind);

/* Integer keys, and a payload of about this many bytes, if the kind has a size to choose. For one
 * with stages, that is the size of a stage that follows none. */
mmb_params params_of_size(mmb_kind kind, uint64_t bytes);

mmb_status open_with(const char *path, uint32_t flags, mmb_set **set);

/* Requires that the file has no damage. */
mmb_state verified_state(const char *path);

/* Opens the file for writing and closes it, which must leave it sealed. */
void repair(const char *path);

/* A small set has this many chunks, and its keys are numbered in ascending order across them. */
extern unsigned small_chunks;
enum {
    KEYS = 64
};
typedef uint64_t key_mask;
#define KEY_BIT(key) ((key_mask)1 << (key))

/* Whether there are so many chunks that a test can afford only some of its moments. */
bool is_large(void);

mmb_params small_params(mmb_kind kind);
int64_t value_of(mmb_kind kind, unsigned key);

/* Returns how many. */
size_t values_of(mmb_kind kind, key_mask keys, int64_t values[KEYS]);

/* Adds each key `repeats` times in a row. */
mmb_status build_keys(const char *path, const mmb_params *params, key_mask keys, size_t repeats);
mmb_status add_keys(mmb_set *set, mmb_kind kind, key_mask keys);
mmb_status remove_keys(mmb_set *set, mmb_kind kind, key_mask keys);
mmb_status find_keys(mmb_set *set, mmb_kind kind, key_mask *keys);

/* Adds enough other keys to leave no chunk of a small set's newest stage empty. */
void add_filler(mmb_set *set);

/* The keys that have a yes among the answers for all of them. */
key_mask keys_answered(const mmb_answer answers[KEYS]);

/* The keys of a sound file, whose count must agree with them. */
key_mask keys_in(const char *path, mmb_kind kind);

/* The bytes of a file. */
struct image {
    uint8_t *bytes;
    size_t size;
};

struct image image_new(size_t size);
struct image image_of_fd(int fd);
struct image image_of_path(const char *path);
bool same_image(struct image a, struct image b);

enum {
    SECTOR = 512
};

/* Copies as much of the sector that starts at `at` as both images have. */
void copy_sector(struct image to, struct image from, size_t at);

/* Makes a new file, with holes for pages of zeros. */
void image_save(struct image image, const char *path);

/* The same in the inode that is at the path, if there is one, as cp does. */
void image_restore(struct image image, const char *path);

/* Closes the file's only writer, and leaves the file as that writer's death would. */
void abandon(mmb_set *writer, const char *path);

#endif
