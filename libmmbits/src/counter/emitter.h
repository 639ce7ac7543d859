/* Which keys a question wants, and handing them to the caller in batches. */
#ifndef MMB_COUNTER_EMITTER_H
#define MMB_COUNTER_EMITTER_H

#include "core/error.h"
#include "counter/records.h"

#include <mmbits/counter.h>

#include <netinet/in.h>

#define MMB_OUTLET_BATCH 1024

/* One thread at a time may use it. Once the caller has had enough, every call fails, to unwind the
 * work, and `declined` says that this was no error. */
typedef struct mmb_outlet {
    const mmb_counter_options *options;
    mmb_counted_callback *receive;
    void *context;
    bool declined;

    bool of_values;
    size_t count;
    int64_t values[MMB_OUTLET_BATCH];
    mmb_key keys[MMB_OUTLET_BATCH];
    uint64_t weights[MMB_OUTLET_BATCH];
    char addresses[MMB_OUTLET_BATCH][INET6_ADDRSTRLEN];
} mmb_outlet;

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

mmb_status mmb_outlet_flush(mmb_outlet *outlet, mmb_error *err);

static inline mmb_status mmb_give_value(mmb_outlet *outlet, int64_t value, uint64_t weight,
                                        mmb_error *err)
{
    if (outlet->count == MMB_OUTLET_BATCH || !outlet->of_values) {
        MMB_TRY(mmb_outlet_flush(outlet, err));
        outlet->of_values = true;
    }
    outlet->values[outlet->count] = value;
    outlet->weights[outlet->count++] = weight;
    return MMB_OK;
}

/* Gives a key as records hold it. Unless it is an integer or an address, its bytes must last until
 * the next flush. */
mmb_status mmb_give_key(mmb_outlet *outlet, mmb_key key, uint64_t weight, mmb_error *err);

#endif
