#include "ring_support.h"

#include <stdio.h>
#include <stdlib.h>

const char *node_name(unsigned number)
{
    static char names[MMB_MAX_NODES + 1][sizeof "n4294967295"];
    if (!names[number][0])
        snprintf(names[number], sizeof names[number], "n%05u", number);
    return names[number];
}

mmb_node *equal_nodes(unsigned count)
{
    mmb_node *nodes = calloc(count, sizeof *nodes);
    cr_assert(nodes);
    for (unsigned i = 0; i < count; i++)
        nodes[i] = (mmb_node){node_name(i), 1};
    return nodes;
}

mmb_ring_params ring_params(mmb_ring_scheme scheme)
{
    mmb_ring_params params = MMB_RING_PARAMS_INIT;
    params.scheme = scheme;
    return params;
}

void create_ring(const char *path, mmb_ring_params params, const mmb_node *nodes, size_t count)
{
    remove(path);
    ASSERT_OK(mmb_ring_create(path, &params, nodes, count, &last_error));
}

void create_equal_ring(const char *path, mmb_ring_params params, unsigned count)
{
    mmb_node *nodes = equal_nodes(count);
    create_ring(path, params, nodes, count);
    free(nodes);
}

mmb_status try_change(mmb_ring_action action, const mmb_node *nodes, size_t count)
{
    return mmb_ring_change(RING, action, nodes, count, NULL, NULL, &last_error);
}

mmb_ring_outcome change_ring(mmb_ring_action action, const mmb_node *nodes, size_t count)
{
    mmb_ring_outcome outcome;
    ASSERT_OK(mmb_ring_change(RING, action, nodes, count, NULL, &outcome, &last_error));
    return outcome;
}

mmb_status try_open_ring(uint64_t version, mmb_ring **ring)
{
    mmb_ring_open_options options = MMB_RING_OPEN_OPTIONS_INIT;
    options.version = version;
    return mmb_ring_open(RING, &options, ring, &last_error);
}

mmb_ring *open_ring(uint64_t version)
{
    mmb_ring *ring;
    ASSERT_OK(try_open_ring(version, &ring));
    return ring;
}

mmb_ring_info ring_info(const mmb_ring *ring)
{
    mmb_ring_info info = MMB_RING_INFO_INIT;
    mmb_ring_get_info(ring, &info);
    return info;
}

const char *owner_of(const mmb_ring *ring, mmb_key key)
{
    uint32_t node;
    if (mmb_ring_locate(ring, key, &node, &last_error) != MMB_OK)
        cr_assert_fail("%s", last_error.message);
    return mmb_ring_node(ring, node).name;
}

static void mix(uint64_t *digest, uint64_t value)
{
    value ^= *digest;
    *digest = next_random(&value);
}

uint64_t ring_fingerprint(const mmb_ring *ring)
{
    uint64_t digest = 0;
    const uint32_t count = ring_info(ring).node_count;
    for (uint32_t i = 0; i < count; i++) {
        const mmb_node node = mmb_ring_node(ring, i);
        for (const char *at = node.name; *at; at++)
            mix(&digest, (uint8_t)*at);
        mix(&digest, node.weight);
        mix(&digest, (uint64_t)(mmb_ring_share(ring, i) * 0x1p32));
    }
    for (unsigned i = 0; i < 1000; i++) {
        uint32_t node = MMB_NO_NODE;
        (void)mmb_ring_locate(ring, text_key(node_name(i)), &node, NULL);
        mix(&digest, node);
    }
    return digest;
}

void copy_over(const char *from, const char *to)
{
    FILE *in = fopen(from, "rb");
    FILE *out = fopen(to, "wb");
    cr_assert(in && out);
    char block[16384];
    for (size_t size; (size = fread(block, 1, sizeof block, in)) > 0;)
        fwrite(block, 1, size, out);
    cr_assert(fclose(in) == 0 && fclose(out) == 0);
}
