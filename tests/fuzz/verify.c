/* Verifies a file. A sound one passes, one that passes gives no damage error afterwards, and a
 * sealed one that passes no longer does once any byte has changed. */
#include "forged_file.h"
#include "questions.h"

struct findings {
    uint64_t file_size;
    unsigned damaged;
    unsigned unchecked;
};

static void take_finding(void *context, const mmb_finding *finding)
{
    struct findings *findings = context;
    REQUIRE(finding->cause && finding->cause[0] != '\0' && finding->length > 0);
    REQUIRE(finding->offset < findings->file_size &&
            finding->length <= findings->file_size - finding->offset);
    findings->damaged += finding->damaged;
    findings->unchecked += !finding->damaged;
}

static enum health verify(mmb_set *set, const struct forged_file *file)
{
    struct findings findings = {.file_size = file->size};
    mmb_state state;
    mmb_error err;
    const bool passed = succeeded(mmb_verify(set, take_finding, &findings, &state, &err), &err,
                                  file->sound ? CONSISTENT : MAYBE_DAMAGED);
    REQUIRE(passed == (findings.damaged == 0));
    REQUIRE(state == (file->sealed ? MMB_SEALED : MMB_ABANDONED));
    REQUIRE(!file->sealed || findings.unchecked == 0);
    if (!passed)
        return MAYBE_DAMAGED;
    return file->sealed || file->sound ? CONSISTENT : UNDAMAGED;
}

static void confirm_change_is_noticed(struct forged_file *file, struct choices *choices)
{
    const uint64_t offset = choose_number(choices) % file->size;
    forged_file_flip(file, offset, (uint8_t)(1 + choose_byte(choices) % 255));
    file->sound = false;

    mmb_set *set = forged_file_open(file, 0);
    REQUIRE(!set || verify(set, file) == MAYBE_DAMAGED);
    REQUIRE(mmb_close(set, NULL) == MMB_OK);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct choices choices = {data, size};
    struct forged_file file = forged_file_make(&choices);
    mmb_set *set = forged_file_open(&file, 0);
    const enum health health = set ? verify(set, &file) : MAYBE_DAMAGED;

    if (health != MAYBE_DAMAGED)
        ask_everything(set, health, &choices);
    REQUIRE(mmb_close(set, NULL) == MMB_OK);
    if (health != MAYBE_DAMAGED && file.sealed)
        confirm_change_is_noticed(&file, &choices);
    forged_file_free(&file);
    return 0;
}
