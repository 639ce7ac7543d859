/* A user's program, in the subset of C that is also C++. It builds a filter and asks it about two
 * keys. The ring draws in the static library's own dependencies. */
#include <mmbits/mmbits.h>
#include <stdio.h>

int main(void)
{
    const mmb_key keys[] = {{"member", 6}, {"non-member", 10}};
    mmb_params params = MMB_PARAMS_INIT;
    mmb_builder *builder;
    mmb_set *set;
    mmb_ring *ring;
    mmb_answer answers[2];
    mmb_error err;

    if (mmb_build_start("set.mmb", &params, NULL, &builder, &err) != MMB_OK ||
        mmb_build_add(builder, keys[0], &err) != MMB_OK ||
        mmb_build_finish(builder, &err) != MMB_OK ||
        mmb_open("set.mmb", NULL, &set, &err) != MMB_OK ||
        mmb_has_many(set, keys, 2, answers, &err) != MMB_OK || mmb_close(set, &err) != MMB_OK ||
        mmb_ring_open("nodes.ring", NULL, &ring, &err) != MMB_OK) {
        fprintf(stderr, "%s\n", err.message);
        return 1;
    }
    mmb_ring_close(ring);
    printf("%d %d\n", answers[0], answers[1]);
    return 0;
}
