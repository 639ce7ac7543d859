#include "ring/router.h"

#include <sys/param.h>

static mmb_status look_up(struct router *router, const struct run *run)
{
    const mmb_ring *ring = router->ring;
    const uint32_t replicas = router->replicas;
    mmb_error *error = &router->error;

    if (run->lines) {
        const mmb_key *keys = run->lines->keys + run->first;
        return router->newer
                   ? mmb_ring_moves_many(ring, router->newer, keys, run->count, replicas,
                                         router->nodes, router->takers, error)
                   : mmb_ring_locate_many(ring, keys, run->count, replicas, router->nodes, error);
    }
    const int64_t *values = run->values->values + run->first;
    return router->newer
               ? mmb_ring_moves_ints(ring, router->newer, values, run->count, replicas,
                                     router->nodes, router->takers, error)
               : mmb_ring_locate_ints(ring, values, run->count, replicas, router->nodes, error);
}

static bool next_batch(struct router *router)
{
    struct run *rest = &router->rest;

    rest->first = 0;
    if (!router->input->format->is_text) {
        rest->values = work_next_values(router->work);
        router->batch_size = rest->values ? rest->values->count : 0;
        return rest->values;
    }
    rest->lines = work_next_batch(router->work);
    router->batch_size = rest->lines ? rest->lines->key_count : 0;
    if (rest->lines && rest->lines->key_count < rest->lines->line_count) {
        for (size_t i = 0, key = 0; i < rest->lines->line_count; i++) {
            const struct line *line = &rest->lines->lines[i];
            router->keyless += line->key_end == key && line->flaw == LINE_SOUND;
            key = line->key_end;
        }
    }
    return rest->lines;
}

static bool look_up_more(struct router *router)
{
    struct run *rest = &router->rest;

    while (rest->first == router->batch_size)
        if (!next_batch(router))
            return false;
    rest->count = MIN(router->batch_size - rest->first, RUN_NODES / router->replicas);
    rest->nodes = router->nodes;
    rest->takers = router->takers;

    mmb_status status = look_up(router, rest);
    if (status != MMB_OK && status != MMB_ERR_KEY)
        work_fail(router->work, &router->error);
    return status == MMB_OK || status == MMB_ERR_KEY;
}

static void advance(struct router *router, size_t count)
{
    router->rest.first += count;
    router->rest.count -= count;
    router->rest.nodes += count * router->replicas;
    router->rest.takers += count * router->replicas;
}

bool router_next(struct router *router, struct run *run)
{
    const struct run *rest = &router->rest;

    while (rest->count || look_up_more(router)) {
        size_t valid = 0;
        while (valid < rest->count && rest->nodes[valid * router->replicas] != MMB_NO_NODE)
            valid++;
        if (valid) {
            *run = *rest;
            run->count = valid;
            advance(router, valid);
            return true;
        }

        /* Only a block's first invalid key has its cause read, and the error is about that one. */
        const char *cause = router->error.message;
        if (rest->lines) {
            const struct line *line = rest->lines->lines;
            while (line->key_end <= rest->first)
                line++;
            work_reject_line(router->work, line, cause, NULL);
        } else {
            work_reject_value(router->work, rest->values->first + rest->first, cause, NULL);
        }
        if (!router->input->skip_invalid)
            return false;
        advance(router, 1);
    }
    return false;
}
