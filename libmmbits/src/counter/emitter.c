#include "counter/emitter.h"

#include "core/keys.h"

#include <arpa/inet.h>

mmb_status mmb_outlet_flush(mmb_outlet *outlet, mmb_error *err)
{
    const mmb_counter_options *options = outlet->options;
    mmb_counted part = {.count = outlet->count,
                        .keys = outlet->of_values ? NULL : outlet->keys,
                        .values = outlet->of_values ? outlet->values : NULL};
    uint8_t sides[MMB_OUTLET_BATCH];
    if (options->question == MMB_ASK_SETS) {
        for (size_t i = 0; i < part.count; i++)
            sides[i] = (uint8_t)outlet->weights[i];
        part.sides = sides;
    } else if (options->question == MMB_ASK_TOP || options->flags & MMB_COUNTER_COUNTS) {
        part.counts = outlet->weights;
    }

    if (part.count > 0 && !outlet->declined)
        outlet->declined = !outlet->receive(outlet->context, &part);
    outlet->count = 0;
    return outlet->declined ? MMB_FAIL(err, MMB_ERR_ARGUMENT, "the answer was declined") : MMB_OK;
}

mmb_status mmb_give_key(mmb_outlet *outlet, mmb_key key, uint64_t weight, mmb_error *err)
{
    const mmb_key_rule rule = outlet->options->keys;
    const bool numeric = mmb_rule_has_values(rule);
    if (numeric && key.size == MMB_VALUE_KEY_SIZE)
        return mmb_give_value(outlet, mmb_value_of_key(rule, key.data), weight, err);

    if (outlet->count == MMB_OUTLET_BATCH || outlet->of_values) {
        MMB_TRY(mmb_outlet_flush(outlet, err));
        outlet->of_values = false;
    }
    if (numeric) {
        char *text = outlet->addresses[outlet->count];
        (void)inet_ntop(AF_INET6, (const uint8_t *)key.data + 1, text, INET6_ADDRSTRLEN);
        key = (mmb_key){text, strlen(text)};
    }
    outlet->keys[outlet->count] = key;
    outlet->weights[outlet->count++] = weight;
    return MMB_OK;
}
