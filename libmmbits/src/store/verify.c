#include "store/verify.h"

#include "core/threads.h"
#include "format/schema.h"
#include "store/count.h"
#include "store/directory.h"
#include "store/torn.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    CHUNKS_PER_TASK = 128,
    CHUNKS_PER_SURVEY = 4096 * CHUNKS_PER_TASK,
};

mmb_status mmb_entries_are_zeroed(const mmb_file *file, uint64_t first, uint64_t count,
                                  bool *zeroed, mmb_error *err)
{
    return mmb_stretch_is_zero(file, mmb_entry_offset(&file->header, first),
                               count * sizeof(uint64_t), zeroed, err);
}

static bool count_matches_table(const mmb_file *file, uint64_t chunks)
{
    uint64_t total = 0;
    for (uint64_t chunk = 0; chunk < chunks; chunk++)
        total += mmb_entry_count(atomic_load(mmb_entry_at(file, chunk)));
    return atomic_load(&file->state->count) == mmb_count_encode(&file->header, total);
}

/* `trust_table` is zero if a damaged entry could explain a count that differs from the table's. */
static mmb_status look_at_state_sector(const mmb_file *file, uint64_t trust_table,
                                       mmb_verdict *verdict, mmb_error *err)
{
    const mmb_state_sector *sector = file->state;
    mmb_file_state state;
    uint64_t count;
    MMB_TRY(mmb_file_read_state(file, &state, err));

    const bool sealed = mmb_is_sealed(state);
    const bool sound = mmb_sector_is_tidy(sector, sealed) &&
                       mmb_running_count(&file->header, sector, &count) &&
                       (!sealed || !trust_table || count_matches_table(file, state.chunks));
    *verdict = sound ? MMB_FOUND_SOUND : MMB_FOUND_BAD_ENTRY;
    return MMB_OK;
}

/* Beside writers, the count that is read before the cells can only be a lower bound, and is none if
 * chunks are cleared meanwhile. */
static mmb_status look_at_running_count(const mmb_file *file, uint64_t unused, mmb_verdict *verdict,
                                        mmb_error *err)
{
    (void)unused;
    mmb_file_state state;
    mmb_consistency consistency;
    MMB_TRY(mmb_file_read_state(file, &state, err));
    *verdict = MMB_FOUND_SOUND;
    if (mmb_is_sealed(state))
        return MMB_OK;
    MMB_TRY(mmb_check_consistency(file->fd, &file->header, file->path, &consistency, err));
    if (consistency.count == MMB_COUNT_UNKNOWN || (consistency.has_writers && state.falling))
        return MMB_OK;

    uint64_t count;
    mmb_chunk_range suspects;
    mmb_error why;
    const bool has_directory = file->header.has_directory;
    const uint64_t epoch = has_directory ? mmb_epoch(file) : 0;
    const mmb_status status =
        mmb_check_count(file, consistency.has_writers ? MMB_COUNT_LOWER_BOUND : consistency.count,
                        &count, &suspects, &why);
    if (status == MMB_ERR_DAMAGED && (!has_directory || mmb_epoch_lasts(file, epoch)))
        *verdict = MMB_FOUND_BAD_ENTRY;
    return status == MMB_OK || status == MMB_ERR_DAMAGED ? MMB_OK : mmb_pass_error(err, &why);
}

/* Of the part that has the entry of `chunk`, with its padding. */
static uint64_t end_of_table(const mmb_header *header, uint64_t chunk)
{
    return mmb_chunk_offset(header, mmb_group_start(header, chunk));
}

/* Writers add entries ahead of need. That excuses those that are not in use, but not the padding
 * after them. */
static mmb_status look_at_table_end(const mmb_file *file, uint64_t unused, mmb_verdict *verdict,
                                    mmb_error *err)
{
    (void)unused;
    mmb_file_state state;
    MMB_TRY(mmb_file_read_state(file, &state, err));
    const mmb_header *header = &file->header;
    const uint64_t entries = mmb_entry_offset(header, state.chunks);
    const uint64_t padding =
        mmb_entries_end(header, state.chunks, mmb_group_end(header, state.chunks));
    bool entries_zero;
    bool padding_zero;
    MMB_TRY(mmb_stretch_is_zero(file, entries, padding - entries, &entries_zero, err));
    MMB_TRY(mmb_stretch_is_zero(file, padding, end_of_table(header, state.chunks) - padding,
                                &padding_zero, err));

    const bool sound = padding_zero && (entries_zero || !mmb_is_sealed(state));
    *verdict = sound ? MMB_FOUND_SOUND : MMB_FOUND_BAD_ENTRY;
    return MMB_OK;
}

void mmb_report_end(mmb_reporter *reporter)
{
    const mmb_finding *held = &reporter->held;
    if (held->length == 0)
        return;
    if (held->damaged && reporter->damaged_count++ == 0)
        reporter->first_damage = *held;
    if (reporter->report)
        reporter->report(reporter->context, held);
    reporter->held.length = 0;
}

static void add_finding(mmb_reporter *reporter, mmb_finding finding)
{
    mmb_finding *held = &reporter->held;
    if (held->length > 0 && held->cause == finding.cause &&
        held->offset + held->length == finding.offset) {
        held->length += finding.length;
        held->values.high = finding.values.high;
        return;
    }
    mmb_report_end(reporter);
    *held = finding;
}

static const mmb_range no_values = {1, 0};

static mmb_range values_of_chunk(const mmb_header *header, uint64_t chunk)
{
    if (!header->schema->span)
        return no_values;
    const int64_t base = header->schema->span(header).low;
    const mmb_run run = mmb_run_within_chunk(header, (mmb_run){0, header->positions - 1}, chunk);
    return (mmb_range){base + (int64_t)run.first, base + (int64_t)run.last};
}

void mmb_report_chunk(mmb_reporter *reporter, uint64_t chunk, bool damaged, const char *cause)
{
    const mmb_header *header = reporter->header;
    add_finding(reporter,
                (mmb_finding){mmb_chunk_offset(header, chunk), mmb_chunk_size(header, chunk),
                              damaged, cause, values_of_chunk(header, chunk)});
}

static void report_verdict(mmb_reporter *reporter, uint64_t chunk, mmb_verdict verdict)
{
    if (verdict == MMB_FOUND_UNCHECKED)
        mmb_report_chunk(reporter, chunk, false, "changed since the file was last sealed");
    else if (verdict == MMB_FOUND_BAD_BYTES)
        mmb_report_chunk(reporter, chunk, true, "the payload does not match the chunk table");
    else if (verdict == MMB_FOUND_OVERRUN)
        mmb_report_chunk(reporter, chunk, true, "cells are set past the end of the span");
    else if (verdict == MMB_FOUND_CELLS_MISSING)
        mmb_report_chunk(reporter, chunk, true, "keys that were stored here may have been lost");
    else if (verdict == MMB_FOUND_BAD_ENTRY)
        add_finding(reporter, (mmb_finding){mmb_entry_offset(reporter->header, chunk),
                                            sizeof(uint64_t), true, "the chunk table is invalid",
                                            values_of_chunk(reporter->header, chunk)});
}

/* A bounded number of chunks, whose verdicts are reached on many threads and reported on one. */
struct survey {
    const mmb_file *file;
    uint64_t first;
    uint64_t count;
    uint8_t *verdicts;
};

static mmb_status survey_chunks(void *context, size_t task, unsigned worker, mmb_error *err)
{
    (void)worker;
    const struct survey *survey = context;
    const uint64_t start = task * CHUNKS_PER_TASK;
    const uint64_t end = mmb_min(start + CHUNKS_PER_TASK, survey->count);
    bool zeroed;
    MMB_TRY(mmb_entries_are_zeroed(survey->file, survey->first + start, end - start, &zeroed, err));

    for (uint64_t i = start; i < end; i++) {
        mmb_verdict verdict = MMB_FOUND_BAD_ENTRY;
        if (!zeroed)
            MMB_TRY(mmb_examine(survey->file, mmb_look_closely, survey->first + i, &verdict, err));
        survey->verdicts[i] = (uint8_t)verdict;
    }
    return MMB_OK;
}

static mmb_status verify_chunks(const mmb_file *file, uint64_t chunks, mmb_reporter *reporter,
                                mmb_error *err)
{
    mmb_status status = MMB_OK;
    for (uint64_t first = 0; first < chunks && status == MMB_OK; first += CHUNKS_PER_SURVEY) {
        const uint64_t count = mmb_min(CHUNKS_PER_SURVEY, chunks - first);
        struct survey survey = {file, first, count, calloc(count, 1)};
        if (!survey.verdicts)
            return MMB_FAIL_MEMORY(err);
        status = mmb_run_tasks(mmb_divide_up(count, CHUNKS_PER_TASK), mmb_thread_count(0),
                               survey_chunks, NULL, &survey, err);
        for (uint64_t i = 0; i < count; i++)
            report_verdict(reporter, first + i, survey.verdicts[i]);
        free(survey.verdicts);
    }
    mmb_report_end(reporter);
    return status;
}

static mmb_status verify_metadata(const mmb_file *file, uint64_t chunks, mmb_reporter *reporter,
                                  mmb_error *err)
{
    mmb_verdict verdict;
    MMB_TRY(mmb_examine(file, look_at_state_sector, reporter->damaged_count == 0, &verdict, err));
    if (mmb_is_damage(verdict))
        add_finding(reporter, (mmb_finding){MMB_STATE_OFFSET, sizeof(mmb_state_sector), true,
                                            "the state sector is invalid", no_values});

    if (file->header.has_directory && mmb_look_at_directory(file, &(mmb_directory){0}).text)
        add_finding(reporter, (mmb_finding){MMB_DIRECTORY_OFFSET, sizeof(mmb_stored_directory),
                                            true, "the directory is invalid", no_values});

    MMB_TRY(mmb_examine(file, look_at_table_end, 0, &verdict, err));
    const uint64_t offset = mmb_entry_offset(&file->header, chunks);
    if (mmb_is_damage(verdict))
        add_finding(reporter,
                    (mmb_finding){offset, end_of_table(&file->header, chunks) - offset, true,
                                  "the padding after the chunk table is not zero", no_values});
    mmb_report_end(reporter);
    if (reporter->damaged_count > 0)
        return MMB_OK;

    MMB_TRY(mmb_examine(file, look_at_running_count, 0, &verdict, err));
    if (mmb_is_damage(verdict))
        add_finding(reporter,
                    (mmb_finding){MMB_TABLE_OFFSET,
                                  mmb_file_length(&file->header, chunks) - MMB_TABLE_OFFSET, true,
                                  "the cells do not add up to their writers' count", no_values});
    mmb_report_end(reporter);
    return MMB_OK;
}

mmb_status mmb_verify_file(mmb_file *file, mmb_finding_callback *report, void *context,
                           mmb_error *err)
{
    /* The handle may be old, so read again what opening it checked. */
    mmb_header header;
    mmb_file_state state;
    MMB_TRY(file->is_embedded
                ? mmb_header_decode(file->mapping.bytes, MMB_HEADER_SIZE, file->path, &header, err)
                : mmb_read_header(file->fd, file->path, &header, err));
    MMB_TRY(mmb_file_check_length(file, err));
    MMB_TRY(mmb_file_read_state(file, &state, err));

    mmb_file_expect_bulk(file);
    mmb_reporter reporter = {.header = &file->header, .report = report, .context = context};
    MMB_TRY(verify_chunks(file, state.chunks, &reporter, err));
    MMB_TRY(verify_metadata(file, state.chunks, &reporter, err));
    if (reporter.damaged_count == 0)
        return MMB_OK;

    const mmb_finding *first = &reporter.first_damage;
    return MMB_FAIL(err, MMB_ERR_DAMAGED, "%s: damaged: bytes %" PRIu64 " to %" PRIu64 ": %s%s",
                    file->path, first->offset, first->offset + first->length - 1, first->cause,
                    reporter.damaged_count > 1 ? "; and elsewhere" : "");
}
