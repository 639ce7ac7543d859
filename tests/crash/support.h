/* Keys and checks for the programs in this folder. Each works in the current folder, and on its
 * first fault prints one line and exits with status 1. */
#ifndef CRASH_SUPPORT_H
#define CRASH_SUPPORT_H

#include "clock.h"

#include <mmbits/mmbits.h>

#define SET_PATH "set.mmb"

enum {
    BATCH_SIZE = 256,
    MOST_BATCHES = 1024,
};

_Noreturn void fail(const char *format, ...) __attribute__((format(printf, 1, 2)));
#define EXPECT(condition, ...) ((condition) ? (void)0 : fail(__VA_ARGS__))

/* Fails unless the call, which takes &err, succeeds. */
#define MUST(call)                                                                                 \
    do {                                                                                           \
        mmb_error err;                                                                             \
        EXPECT((call) == MMB_OK, "%s", err.message);                                               \
    } while (0)

void nap(void);

/* The same state gives the same sequence. */
uint64_t random_below(uint64_t *state, uint64_t limit);

/* A kind of set, with room for every batch. */
typedef struct shape {
    const char *name;
    mmb_kind kind;
    bool several_probes;     /* A key's cells then lie in several stripes. */
    uint64_t first_capacity; /* Only with stages. */
} shape;

enum {
    SHAPES = 8
};
extern const shape shapes[SHAPES];

shape shape_named(const char *name);
bool is_dense(shape of);
bool has_stages(shape of);
mmb_params params_of(shape of);

/* No two batches share a key. In a bitmap or tally, neighbouring batches share bytes, and later
 * ones reach further, so the file keeps growing. */
typedef struct batch {
    int64_t keys[BATCH_SIZE];
} batch;
batch batch_at(unsigned index);

/* Replaces whatever is at SET_PATH. */
void create_set(shape of);
mmb_set *open_set(uint32_t flags);
void close_set(mmb_set *set);
unsigned count_found(mmb_set *set, unsigned index);
void build_offline(const char *path, shape of, unsigned first_batch, unsigned batches);
bool same_bytes(const char *path, const char *other_path);

typedef void adder(mmb_set *set, unsigned index);
adder add_batch;      /* In one call, which holds every stripe. */
adder add_singly;     /* A call for each key, which holds only that key's stripes. */
adder add_either_way; /* By the index. */

/* Unless its window has passed. */
void expect_batch(mmb_set *set, unsigned index);
mmb_state expect_sound(mmb_set *set);

/* Also that each stage is within its limit, and has the cells that the library says. */
void expect_sealed(void);

/* SET_PATH must be what building its first batches gives. With stages the bytes depend on the
 * order and the times of the adds, so there it need only have the keys. */
void expect_first_batches(shape of, unsigned batches);

/* What writers have promised, for readers to hold them to. It may lie in shared memory. */
typedef struct ledger {
    _Atomic unsigned claimed;
    _Atomic bool acknowledged[MOST_BATCHES];
} ledger;

/* Adds a batch that no other writer has had, after a tick of the clock. False if there is none
 * left. */
bool add_next_batch(mmb_set *set, ledger *promises, adder *add);

/* Looks for the acknowledged ones among the `latest` batches to be claimed. */
void expect_acknowledged(mmb_set *set, const ledger *promises, unsigned latest);

/* For when no writer is at work. A batch that was cut short may be there in part. One
 * whose time is over must be gone. */
void expect_keys_and_count(mmb_set *set, shape of, const ledger *promises);

/* For when the killing is over and SET_PATH has no writer. */
void expect_sealed_without_scars(shape of, const ledger *promises);

#endif
