#include "forged_directory.h"

#include "kinds/staged/chain.h"

enum {
    MOST_FORGERIES = 8
};

/* Far from the moments when a stage closes and expires, so that a run's pace changes nothing. */
static int64_t choose_start(const mmb_header *header, struct choices *choices)
{
    static const int64_t ages_in_eighths[] = {0, 3, 9, 11, 100, -4, -12};
    const int64_t hour = 3600000;
    const int64_t window = mmb_window_length(header);
    const int64_t eighths = CHOOSE_FROM(ages_in_eighths, choices);

    /* A short window could end during the run, so its stages are long expired or yet to start. */
    return mmb_real_time() + (window < hour ? hour - hour / 8 * eighths : -window / 8 * eighths);
}

static mmb_chain_stage choose_stage(const mmb_header *header, uint64_t first_chunk,
                                    struct choices *choices)
{
    static const uint64_t sizes[] = {1024, 1, 64, 1025, 2048, 5000};
    const unsigned shape = choose_byte(choices);
    const uint64_t buckets = CHOOSE_FROM(sizes, choices);
    const uint64_t limits[] = {buckets * MMB_BUCKET_POSITIONS / 2, 0, 8,
                               buckets * MMB_BUCKET_POSITIONS};
    return (mmb_chain_stage){
        .probes = 1 + shape % MMB_MAX_PROBES,
        .first_chunk = first_chunk + (shape >> 4 & 1),
        .buckets = buckets,
        .set_limit = limits[shape >> 5 & 3],
        .capacity = buckets * 20,
        .fpr = MMB_DEFAULT_FPR / 100,
        .start = choose_start(header, choices),
    };
}

static void forge_field(mmb_record *record, struct choices *choices)
{
    const unsigned field = choose_byte(choices) % (MMB_RECORD_WORDS + 1);
    const uint64_t value = choose_number(choices);
    if (field < MMB_RECORD_WORDS)
        record->words[field] = value;
    else
        record->tag = (uint8_t)value;
}

bool forge_directory(const mmb_header *header, uint64_t first_chunk, struct choices *choices,
                     mmb_stored_directory *stored)
{
    /* MMB_RECORDS is prime, so any stride reaches every record once. */
    const unsigned count = choose_byte(choices) % (MMB_RECORDS + 1);
    const unsigned stride = 1 + choose_byte(choices) % (MMB_RECORDS - 1);
    const unsigned forgeries = choose_byte(choices) % (unsigned)MOST_FORGERIES;
    mmb_directory directory = {.epoch = mmb_epoch_encode(header, choose_number(choices))};

    for (unsigned i = 0; i < count; i++) {
        mmb_chain_stage stage = choose_stage(header, first_chunk, choices);
        stage.serial = 1 + i;
        first_chunk = mmb_chunks_of(&stage).end;
        directory.records[i * stride % MMB_RECORDS] = mmb_record_of_stage(&stage);
    }
    for (unsigned i = 0; i < forgeries; i++) {
        const unsigned stage = choose_byte(choices) % (count + 1);
        forge_field(&directory.records[stage * stride % MMB_RECORDS], choices);
    }
    mmb_directory_encode(header, &directory, stored);

    const bool valid = !mmb_directory_decode(header, stored, &directory).text;
    REQUIRE(valid || forgeries > 0);
    return valid;
}
