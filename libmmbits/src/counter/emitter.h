/* Which keys a question wants, and handing them to the caller in batches. */
#ifndef MMB_COUNTER_EMITTER_H
#define MMB_COUNTER_EMITTER_H

#include "core/error.h"
#include "counter/records.h"

#include <mmbits/counter.h>

#include <netinet/in.h>

#define MMB_EMITTER_BATCH 1024

/* One thread at a time may use it. Once the caller has had enough, every call fails, to unwind the
 * work, and `declined` says that this was no error. */
typedef struct mmb_emitter {
    const mmb_counter_options *options;
    mmb_counted_callback *receive;
    void *context;
    bool declined;

    bool of_values;
    size_t count;
    int64_t values[MMB_EMITTER_BATCH];
    mmb_key keys[MMB_EMITTER_BATCH];
    uint64_t weights[MMB_EMITTER_BATCH];
    char addresses[MMB_EMITTER_BATCH][INET6_ADDRSTRLEN];
} mmb_emitter;

/* The options have their defaults filled in. */
static inline bool mmb_is_wanted(const mmb_counter_options *options, uint64_t weight)
{
    /* Bit w is set if keys whose sides are w belong to the result. */
    static const uint8_t results[] = {
        [MMB_UNION] = 0xE, [MMB_INTERSECTION] = 0x8, [MMB_DIFFERENCE] = 0x2, [MMB_XOR] = 0x6};
    if (options->question == MMB_ASK_SETS)
        return results[options->operation] >> weight & 1;
    return weight >= options->least && weight <= options->most;
}

mmb_status mmb_emitter_flush(mmb_emitter *emitter, mmb_error *err);

static inline mmb_status mmb_emit_value(mmb_emitter *emitter, int64_t value, uint64_t weight,
                                        mmb_error *err)
{
    if (emitter->count == MMB_EMITTER_BATCH || !emitter->of_values) {
        MMB_TRY(mmb_emitter_flush(emitter, err));
        emitter->of_values = true;
    }
    emitter->values[emitter->count] = value;
    emitter->weights[emitter->count++] = weight;
    return MMB_OK;
}

/* Emits a key as records hold it. Unless it is an integer or an address, its bytes must last until
 * the next flush. */
mmb_status mmb_emit_key(mmb_emitter *emitter, mmb_key key, uint64_t weight, mmb_error *err);

#endif
