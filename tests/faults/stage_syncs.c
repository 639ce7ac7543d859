/* Names the syncs of "Reusing chunks" in format-spec/sharing.md. Which of them an add makes depends
 * on the file and on other writers, so each is known by the step that comes before it. */
#include "store/reuse.h"

/* It comes second, or parameters above would shadow its `err`. */
#include "recording.h"

static void expect_syncs(const char *const *syncs)
{
    if (current_recording)
        current_recording->syncs = syncs;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names. */
__typeof__(mmb_discard_chunks) __real_mmb_discard_chunks, __wrap_mmb_discard_chunks;
__typeof__(mmb_clear_discarded) __real_mmb_clear_discarded, __wrap_mmb_clear_discarded;

/* A writer that is overtaken starts again, and may then have to grow the file. */
mmb_status __wrap_mmb_discard_chunks(mmb_writer *writer, mmb_chunk_range chunks, mmb_error *error)
{
    static const char *const syncs[] = {"discard", "grow", NULL};
    expect_syncs(syncs);
    return __real_mmb_discard_chunks(writer, chunks, error);
}

mmb_status __wrap_mmb_clear_discarded(mmb_writer *writer, mmb_hold *hold, uint64_t *epoch,
                                      bool *any, mmb_error *error)
{
    static const char *const syncs[] = {"clear", "grow", NULL};
    const mmb_status status = __real_mmb_clear_discarded(writer, hold, epoch, any, error);
    if (status == MMB_OK && *any)
        expect_syncs(syncs);
    return status;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
