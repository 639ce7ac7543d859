/* A stage as a record of the directory. */
#include "kinds/staged/chain.h"

#include <inttypes.h>

#define LATEST_START ((int64_t)1 << 62)

_Static_assert(offsetof(mmb_chain_stage, probes) == MMB_RECORD_WORDS * sizeof(uint64_t),
               "a stage starts with its record's words");

mmb_chain_stage mmb_stage_of_record(const mmb_record *record)
{
    mmb_chain_stage stage = {.probes = record->tag};
    memcpy(&stage, record->words, sizeof record->words);
    return stage;
}

mmb_record mmb_record_of_stage(const mmb_chain_stage *stage)
{
    mmb_record record = {.tag = (uint8_t)stage->probes};
    memcpy(record.words, stage, sizeof record.words);
    return record;
}

static bool fits_file(const mmb_chain_stage *stage)
{
    return stage->buckets > 0 && stage->buckets <= MMB_MAX_BUCKETS &&
           stage->first_chunk < MMB_STAGED_CHUNKS && mmb_chunks_of(stage).end <= MMB_STAGED_CHUNKS;
}

const char *mmb_check_stage(const mmb_record *records, size_t index)
{
    const mmb_chain_stage stage = mmb_stage_of_record(&records[index]);
    if (stage.probes > MMB_MAX_PROBES)
        return "a stage's hash count is impossible";
    if (!fits_file(&stage))
        return "a stage's size is impossible";
    if (stage.set_limit > stage.buckets * MMB_BUCKET_POSITIONS)
        return "a stage's limit is impossible";
    if (!(stage.fpr >= 0 && stage.fpr < 1))
        return "a stage's error rate is impossible";
    if (stage.start < -LATEST_START || stage.start > LATEST_START)
        return "a stage's time is impossible";

    for (size_t i = 0; i < index; i++) {
        const mmb_chain_stage other = mmb_stage_of_record(&records[i]);
        if (records[i].tag == MMB_RECORD_VACANT || !fits_file(&other))
            continue;
        if (other.serial == stage.serial)
            return "two stages have one serial number";
        if (other.first_chunk < mmb_chunks_of(&stage).end &&
            stage.first_chunk < mmb_chunks_of(&other).end)
            return "two stages share a chunk";
    }
    return NULL;
}

void mmb_spell_stage(const mmb_header *header, const mmb_record *record, mmb_field *field)
{
    const mmb_chain_stage stage = mmb_stage_of_record(record);
    const int64_t now = mmb_real_time();
    const int64_t age = (now - stage.start) / 1000;
    MMB_PRINT(field->name, "stage %" PRIu64, stage.serial);
    MMB_PRINT(field->value, "chunks %" PRIu64 "-%" PRIu64 ", %s %" PRId64 " s %s%s",
              stage.first_chunk, mmb_chunks_of(&stage).end - 1, age < 0 ? "dated" : "begun",
              age < 0 ? -age : age, age < 0 ? "ahead" : "ago",
              now >= mmb_expiry_of(header, &stage) ? ", expired" : "");
}
