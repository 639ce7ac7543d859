/* The rules of an exact set that its checksums do not vouch for. The cursors check each block. */
#include "core/hash.h"
#include "kinds/exact/exact.h"
#include "kinds/exact/filter.h"
#include "kinds/exact/index.h"
#include "kinds/exact/numbers.h"
#include "kinds/exact/strings.h"
#include "kinds/runs/offsets.h"
#include "spill/runs.h"

static mmb_status verify_numbers(const mmb_exact *exact, mmb_run_cursor *cursor,
                                 mmb_running_totals *running, mmb_error *err)
{
    mmb_totals *found = &running->totals;
    for (; found->number_blocks < MMB_TOTAL(exact, number_blocks); found->number_blocks++) {
        mmb_block block;
        mmb_segment segment;
        const mmb_u128 before = found->numbers;
        MMB_TRY(mmb_read_block(exact, found->number_blocks, &block, err));
        MMB_TRY(mmb_next_segment(cursor, 0, &segment, err));
        if (mmb_is_segment(&segment))
            mmb_total_segment(running, &segment);
        if (mmb_block_start(block.descriptor) != found->number_bytes || found->numbers == before)
            return MMB_FAIL_INVALID(exact, "a block of numbers is empty or out of place", err);
        found->number_bytes += mmb_block_size(block.descriptor);
    }
    return mmb_verify_index(exact, MMB_NUMBER_INDEX, found->number_blocks, err);
}

static mmb_status verify_string(const mmb_exact *exact, mmb_key string, uint64_t index,
                                mmb_error *err)
{
    uint64_t key = mmb_string_prefix(string);
    if (index % MMB_STRINGS_PER_BLOCK == 0)
        MMB_TRY(mmb_read_index_key(exact, MMB_STRING_INDEX,
                                   mmb_string_blocks(MMB_TOTAL(exact, strings)),
                                   index / MMB_STRINGS_PER_BLOCK, &key, err));
    if (key != mmb_string_prefix(string))
        return MMB_FAIL_INVALID(exact, "the index does not match the strings", err);

    uint8_t passes = true;
    if (mmb_rule_of(exact) != MMB_KEYS_IP)
        MMB_TRY(mmb_filter_strings(exact, &string, 1, &passes, err));
    return passes ? MMB_OK : MMB_FAIL_INVALID(exact, "the filter lacks a string", err);
}

static mmb_status verify_strings(mmb_string_cursor *cursor, mmb_totals *found, mmb_error *err)
{
    const mmb_exact *exact = &cursor->exact;
    for (;;) {
        MMB_TRY(mmb_next_string(cursor, err));
        if (!cursor->string.data)
            break;
        MMB_TRY(verify_string(exact, cursor->string, found->strings, err));
        mmb_total_string(found, mmb_rule_of(exact), cursor->string);
    }
    if (found->strings == 0)
        return MMB_OK;

    const uint64_t blocks = mmb_string_blocks(found->strings);
    uint64_t start;
    MMB_TRY(mmb_read_word(exact, MMB_STRING_OFFSETS, 0, &start, err));
    MMB_TRY(mmb_read_word(exact, MMB_STRING_OFFSETS, blocks, &found->string_bytes, err));
    if (start != 0)
        return MMB_FAIL_INVALID(exact, "a block of strings is out of place", err);
    return mmb_verify_index(exact, MMB_STRING_INDEX, blocks, err);
}

static mmb_status verify_bytes(const mmb_exact *exact, const mmb_totals *totals, mmb_error *err)
{
    const uint64_t size = exact->file->header.payload_size;
    MMB_TRY(mmb_verify_digest(exact->file, err));

    for (unsigned part = 0; part < MMB_EXACT_PARTS; part++) {
        const uint64_t used = part == MMB_NUMBER_BLOCKS
                                  ? totals->number_bytes
                                  : mmb_part_size(totals, mmb_rule_of(exact), part);
        const uint64_t end = part + 1 < MMB_EXACT_PARTS ? exact->starts[part + 1] : size;
        if (!mmb_all_zero(mmb_part_bytes(exact, part, used), end - exact->starts[part] - used))
            return MMB_FAIL_INVALID(exact, "the padding of a part is not zero", err);
    }
    return MMB_OK;
}

mmb_status mmb_exact_verify(mmb_file *file, mmb_error *err)
{
    const mmb_totals stored = mmb_totals_of(&file->header);
    mmb_exact exact;
    MMB_TRY(mmb_exact_of(file, &exact, err));
    MMB_TRY(verify_bytes(&exact, &stored, err));

    mmb_running_totals running = {0};
    mmb_run_cursor *numbers;
    MMB_TRY(mmb_exact_open_cursor(file, &numbers, err));
    mmb_status status = verify_numbers(&exact, numbers, &running, err);
    mmb_run_cursor_close(numbers);
    MMB_TRY(status);

    mmb_string_cursor strings;
    status = mmb_open_strings(file, 0, &strings, err);
    if (status == MMB_OK)
        status = verify_strings(&strings, &running.totals, err);
    mmb_close_strings(&strings);
    MMB_TRY(status);

    if (memcmp(&stored, &running.totals, sizeof stored) != 0)
        return MMB_FAIL_INVALID(&exact, "the header's totals are not those of the members", err);
    return MMB_OK;
}
