/* What the tests of rings share. A helper fails the test when a call in it fails. */
#ifndef MMBITS_TESTS_RING_SUPPORT_H
#define MMBITS_TESTS_RING_SUPPORT_H

#include "support.h"

#define RING "test.ring"

/* Stands for two arguments: an array of nodes, and its length. */
#define NODES(...) (const mmb_node[]){__VA_ARGS__}, COUNT_OF(((const mmb_node[]){__VA_ARGS__}))

/* "n00000" and so on, which sort as their numbers do. Up to MMB_MAX_NODES itself. */
const char *node_name(unsigned number);
/* The first nodes by number, of weight 1. The caller frees the result. */
mmb_node *equal_nodes(unsigned count);

mmb_ring_params ring_params(mmb_ring_scheme scheme);
void create_ring(const char *path, mmb_ring_params params, const mmb_node *nodes, size_t count);
void create_equal_ring(const char *path, mmb_ring_params params, unsigned count);

/* These work on RING. */
mmb_status try_change(mmb_ring_action action, const mmb_node *nodes, size_t count);
mmb_ring_outcome change_ring(mmb_ring_action action, const mmb_node *nodes, size_t count);
/* Version 0 is the latest. */
mmb_status try_open_ring(uint64_t version, mmb_ring **ring);
mmb_ring *open_ring(uint64_t version);

mmb_ring_info ring_info(const mmb_ring *ring);
const char *owner_of(const mmb_ring *ring, mmb_key key);

/* A digest of the nodes, their shares and the owners of a thousand keys. */
uint64_t ring_fingerprint(const mmb_ring *ring);

/* Writes over the file in place, as cp does. */
void copy_over(const char *from, const char *to);

#endif
