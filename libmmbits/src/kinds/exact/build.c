/* Building an exact set: keys become numbers or records, which are sorted and then written.
 *
 *     ip        the first and the last ordinal of an IPv6 range
 *     domain    the name's string, and a byte that sorts an exception first
 *     others    the key's string
 */
#include "kinds/exact/exact.h"
#include "kinds/exact/number_sort.h"
#include "kinds/exact/spelling.h"
#include "kinds/exact/writer.h"
#include "spill/shared_sorter.h"

#include <stdlib.h>

enum {
    BLOCK = 256,
    ROOM = 512,
    /* Both sort below MMB_LABEL_SEPARATOR. */
    MARK_EXCEPTION = 0,
    MARK_MEMBER = 1,
};

struct build {
    mmb_builder base;
    bool started;
    mmb_number_sorter numbers[MMB_MAX_THREADS];
    mmb_shared_sorter records;
};

static mmb_status start(mmb_builder *builder, mmb_error *err)
{
    (void)err;
    struct build *build = (struct build *)builder;
    const unsigned threads = builder->workspaces.count;
    const uint64_t each =
        (builder->memory - mmb_exact_writer_memory(builder->memory)) / threads - MMB_MIB;
    const uint64_t for_records = builder->params.keys == MMB_KEYS_IP ? each / 2 : each;
    for (unsigned i = 0; i < threads; i++) {
        build->numbers[i].memory = for_records;
        build->numbers[i].spool.file.folder = builder->temp_dir;
    }
    mmb_shared_sorter_init(&build->records, for_records, builder->temp_dir);
    build->started = true;
    return MMB_OK;
}

static void free_build(mmb_builder *builder)
{
    struct build *build = (struct build *)builder;
    if (!build->started)
        return;
    for (unsigned i = 0; i < builder->workspaces.count; i++)
        mmb_number_sorter_free(&build->numbers[i]);
    mmb_shared_sorter_free(&build->records);
}

static mmb_error *failure_of(struct build *build, unsigned workspace)
{
    return mmb_workspace_failure(&build->base.workspaces, workspace);
}

static mmb_status add_wide_range(struct build *build, unsigned workspace, mmb_wide_range range)
{
    if (!range.is_ipv6) {
        const uint64_t bias = mmb_number_bias(build->base.params.keys);
        return mmb_sort_run(&build->numbers[workspace],
                            (mmb_run){range.first.low ^ bias, range.last.low ^ bias},
                            failure_of(build, workspace));
    }
    uint8_t record[2 * MMB_IPV6_SIZE];
    mmb_store_big128(record, mmb_ordinal_of_address(mmb_join128(range.first)));
    mmb_store_big128(record + MMB_IPV6_SIZE, mmb_ordinal_of_address(mmb_join128(range.last)));
    return mmb_shared_sorter_add(&build->records, workspace, (mmb_key){record, sizeof record},
                                 failure_of(build, workspace));
}

static mmb_status add_values(struct build *build, unsigned workspace, mmb_batch batch, size_t *at,
                             mmb_error *err)
{
    const mmb_key_rule rule = build->base.params.keys;
    mmb_batch block = mmb_batch_slice(batch, *at, BLOCK);
    int64_t parsed[BLOCK];
    size_t count = 0;
    if (block.keys) {
        count = mmb_best_kernels()->parse_values(rule, block.keys, block.count, false, parsed);
        block.values = parsed;
    } else {
        while (count < block.count && mmb_value_fits_rule(rule, block.values[count]))
            count++;
    }
    if (count > 0) {
        *at += count;
        return mmb_sort_values(&build->numbers[workspace], block.values, count,
                               mmb_number_bias(rule), failure_of(build, workspace));
    }
    if (!batch.keys)
        return mmb_invalid_key(rule, batch, *at, err);

    /* Where one key is a range, so are most of the next. */
    mmb_wide_range range;
    do {
        const mmb_key_fault fault = mmb_read_wide_range(rule, batch.keys[*at], &range);
        if (fault != MMB_KEY_VALID)
            return mmb_error_at(err, mmb_key_error(rule, batch.keys[*at], fault, err), *at);
        MMB_TRY(add_wide_range(build, workspace, range));
    } while (++*at < batch.count && (range.is_ipv6 || range.first.low != range.last.low));
    return MMB_OK;
}

/* Takes off any sign, and returns the mark that it stands for. */
static uint8_t take_sign(mmb_key *name)
{
    if (name->size > MMB_MAX_KEY_SIZE)
        return MARK_MEMBER;
    *name = mmb_trim(*name);
    const char *text = name->data;
    if (name->size < 2 || (text[0] != '-' && text[0] != '+') || mmb_is_blank((uint8_t)text[1]))
        return MARK_MEMBER;
    *name = (mmb_key){text + 1, name->size - 1};
    return text[0] == '-' ? MARK_EXCEPTION : MARK_MEMBER;
}

static mmb_status add_string(struct build *build, unsigned workspace, mmb_batch batch, size_t *at,
                             mmb_error *err)
{
    const mmb_hasher hasher = mmb_hasher_of(&build->base.params);
    mmb_error *failure = failure_of(build, workspace);
    mmb_key key = batch.keys[*at];
    const uint8_t mark = hasher.rule == MMB_KEYS_DOMAIN ? take_sign(&key) : MARK_MEMBER;
    if (!mmb_trim_key(hasher.rule, key, &key))
        return mmb_invalid_key(hasher.rule, batch, *at, err);
    ++*at;
    if (mmb_keys_are_verbatim(&hasher))
        return mmb_shared_sorter_add(&build->records, workspace, key, failure);

    uint8_t small_room[ROOM];
    uint8_t *room = key.size < ROOM ? small_room : malloc(key.size);
    if (!room)
        return MMB_FAIL_MEMORY(failure);
    mmb_key record = mmb_string_of_key(hasher.rule, key, room);
    if (hasher.rule == MMB_KEYS_DOMAIN)
        room[record.size++] = mark;
    const mmb_status status = mmb_shared_sorter_add(&build->records, workspace, record, failure);
    if (room != small_room)
        free(room);
    return status;
}

static mmb_status add(mmb_builder *builder, unsigned workspace, mmb_batch batch, size_t *at,
                      mmb_error *err)
{
    struct build *build = (struct build *)builder;
    return mmb_rule_has_values(builder->params.keys) ? add_values(build, workspace, batch, at, err)
                                                     : add_string(build, workspace, batch, at, err);
}

static mmb_status add_range(mmb_builder *builder, unsigned workspace, mmb_range range,
                            mmb_error *err)
{
    struct build *build = (struct build *)builder;
    const mmb_key_rule rule = builder->params.keys;
    const int64_t ends[] = {range.low, range.high};
    const mmb_batch batch = mmb_value_batch(ends, MMB_LENGTH(ends));
    MMB_TRY(mmb_check_batch(rule, batch, err));
    for (size_t i = 0; i < batch.count; i++)
        if (!mmb_value_fits_rule(rule, ends[i]))
            return mmb_invalid_key(rule, mmb_batch_slice(batch, i, 1), 0, err);

    /* Negative values stand for the top of the line. */
    mmb_wide_range wide = {{0, (uint64_t)range.low}, {0, (uint64_t)range.high}, false};
    if (rule == MMB_KEYS_UINT && range.low < 0 && range.high >= 0) {
        MMB_TRY(
            add_wide_range(build, workspace, (mmb_wide_range){wide.first, {0, UINT64_MAX}, false}));
        wide.first.low = 0;
    }
    return add_wide_range(build, workspace, wide);
}

/* Turns sorted records into the strings of the set. */
struct resolver {
    mmb_exact_writer writer;

    bool has_range;
    mmb_u128 last_ordinal;

    mmb_ancestors ancestors;
    bool is_member[MMB_MAX_LABELS];
};

static mmb_status resolve_key(void *context, mmb_key string, mmb_error *err)
{
    mmb_exact_writer *writer = &((struct resolver *)context)->writer;
    const bool repeats = writer->previous && string.size == writer->previous_size &&
                         memcmp(string.data, writer->previous, string.size) == 0;
    return repeats ? MMB_OK : mmb_write_string(writer, string, err);
}

static mmb_status resolve_domain(void *context, mmb_key record, mmb_error *err)
{
    struct resolver *resolver = context;
    mmb_ancestors *ancestors = &resolver->ancestors;
    const mmb_key string = {record.data, record.size - 1};
    if (ancestors->count > 0 && ancestors->sizes[ancestors->count - 1] == string.size &&
        memcmp(ancestors->latest, string.data, string.size) == 0)
        return MMB_OK;

    const size_t above = mmb_count_ancestors(ancestors, string);
    resolver->is_member[above] = ((const uint8_t *)record.data)[string.size] == MARK_MEMBER;
    if (resolver->is_member[above] == (above > 0 && resolver->is_member[above - 1]))
        return MMB_OK;
    return mmb_write_string(&resolver->writer, string, err);
}

static mmb_status write_boundary(struct resolver *resolver, mmb_u128 ordinal, mmb_error *err)
{
    uint8_t room[MMB_IPV6_SIZE];
    return mmb_write_string(&resolver->writer, mmb_boundary_of_ordinal(ordinal, room), err);
}

static mmb_status end_range(struct resolver *resolver, mmb_error *err)
{
    const mmb_u128 end = resolver->last_ordinal + 1;
    return resolver->has_range && end != 0 ? write_boundary(resolver, end, err) : MMB_OK;
}

static mmb_status resolve_range(void *context, mmb_key record, mmb_error *err)
{
    struct resolver *resolver = context;
    const mmb_u128 first = mmb_load_big128(record.data);
    const mmb_u128 last = mmb_load_big128((const uint8_t *)record.data + MMB_IPV6_SIZE);
    if (first - 1 > resolver->last_ordinal) {
        MMB_TRY(end_range(resolver, err));
        MMB_TRY(write_boundary(resolver, first, err));
        resolver->has_range = true;
    }
    if (last > resolver->last_ordinal)
        resolver->last_ordinal = last;
    return MMB_OK;
}

static mmb_status write_members(struct build *build, struct resolver *resolver, mmb_error *err)
{
    const mmb_key_rule rule = build->base.params.keys;
    const unsigned threads = build->base.workspaces.count;
    if (mmb_rule_has_values(rule)) {
        mmb_run_cursor *cursor;
        MMB_TRY(mmb_finish_numbers(build->numbers, threads, &cursor, err));
        const mmb_status status = mmb_write_numbers(&resolver->writer, cursor, err);
        mmb_run_cursor_close(cursor);
        MMB_TRY(status);
    }

    mmb_string_visitor *resolve = rule == MMB_KEYS_DOMAIN ? resolve_domain : resolve_key;
    MMB_TRY(mmb_shared_sorter_finish(&build->records, threads,
                                     rule == MMB_KEYS_IP ? resolve_range : resolve, resolver, err));
    return end_range(resolver, err);
}

static mmb_status write_file(mmb_builder *builder, mmb_error *err)
{
    struct build *build = (struct build *)builder;
    struct resolver resolver = {0};
    mmb_exact_writer_init(&resolver.writer, mmb_hasher_of(&builder->params), &builder->output,
                          builder->temp_dir, builder->memory);
    mmb_status status = write_members(build, &resolver, err);

    /* The sorters' disk space is given back before the file takes its own. */
    free_build(builder);
    build->started = false;
    if (status == MMB_OK)
        status = mmb_exact_writer_finish(&resolver.writer, builder->workspaces.count, err);
    mmb_exact_writer_free(&resolver.writer);
    return status;
}

const mmb_build_operations mmb_exact_build = {sizeof(struct build), start,     add, add_range,
                                              write_file,           free_build};
