#include "counter/emitter.h"

#include "core/keys.h"

#include <arpa/inet.h>

mmb_status mmb_emitter_flush(mmb_emitter *emitter, mmb_error *err)
{
    const mmb_counter_options *options = emitter->options;
    mmb_counted part = {.count = emitter->count,
                        .keys = emitter->of_values ? NULL : emitter->keys,
                        .values = emitter->of_values ? emitter->values : NULL};
    uint8_t sides[MMB_EMITTER_BATCH];
    if (options->question == MMB_ASK_SETS) {
        for (size_t i = 0; i < part.count; i++)
            sides[i] = (uint8_t)emitter->weights[i];
        part.sides = sides;
    } else if (options->question == MMB_ASK_TOP || options->flags & MMB_COUNTER_COUNTS) {
        part.counts = emitter->weights;
    }

    if (part.count > 0 && !emitter->declined)
        emitter->declined = !emitter->receive(emitter->context, &part);
    emitter->count = 0;
    return emitter->declined ? MMB_FAIL(err, MMB_ERR_ARGUMENT, "the answer was declined") : MMB_OK;
}

mmb_status mmb_emit_key(mmb_emitter *emitter, mmb_key key, uint64_t weight, mmb_error *err)
{
    const mmb_key_rule rule = emitter->options->keys;
    const bool numeric = mmb_rule_has_values(rule);
    if (numeric && key.size == MMB_VALUE_KEY_SIZE)
        return mmb_emit_value(emitter, mmb_value_of_key(rule, key.data), weight, err);

    if (emitter->count == MMB_EMITTER_BATCH || emitter->of_values) {
        MMB_TRY(mmb_emitter_flush(emitter, err));
        emitter->of_values = false;
    }
    if (numeric) {
        char *text = emitter->addresses[emitter->count];
        (void)inet_ntop(AF_INET6, (const uint8_t *)key.data + 1, text, INET6_ADDRSTRLEN);
        key = (mmb_key){text, strlen(text)};
    }
    emitter->keys[emitter->count] = key;
    emitter->weights[emitter->count++] = weight;
    return MMB_OK;
}
