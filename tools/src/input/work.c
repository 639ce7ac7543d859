#include "input/work.h"

#include "input/hosts.h"
#include "output/stdout.h"

#include <stdio.h>
#include <stdlib.h>

struct host_batch {
    mmb_key written[BATCH_SIZE];
    char converted[BATCH_SIZE * HOST_NAME_SIZE];
};

static bool is_over(const struct work *work)
{
    return work->failed || work->fatal || (work->stop_at_invalid && work->rejects.count);
}

void work_begin(struct work *work)
{
    const struct block *block = &work->block;

    work->extent = 0;
    work->lossy_lines = 0;
    work->key_count = 0;
    work->rejects.count = work->rejects.key_count = 0;
    work->fatal = false;
    work->failed = false;
    work->error.status = MMB_OK;

    /* Only a block's first line can be overlong. Skipping it would make the answer depend on the
     * budget. */
    if (block->kind == BLOCK_OVERLONG)
        *work_refuse(work, 0) = *block->reason;
    else if (block->kind == BLOCK_DATA && work->blocks->format->begin)
        work->blocks->format->begin(work);
}

void work_end(struct work *work)
{
    const struct block *block = &work->block;

    if (block->kind == BLOCK_TITLE || block->kind == BLOCK_HEADER)
        work->extent = count_newlines(block->data, block->data + block->size);
    else if (block->kind == BLOCK_DATA && work->blocks->format->end)
        work->blocks->format->end(work);
    free(work->hosts);
    work->hosts = NULL;
}

bool work_wants_cause(const struct work *work, size_t index)
{
    return !work->rejects.count || index < work->rejects.index;
}

static struct reason *note_first(struct work *work, size_t index, const char *line)
{
    struct rejects *rejects = &work->rejects;

    rejects->index = index;
    rejects->line = line;
    *rejects->reason.cause = *rejects->reason.fix = '\0';
    return &rejects->reason;
}

struct reason *work_refuse(struct work *work, size_t index)
{
    work->fatal = true;
    return note_first(work, index, NULL);
}

static void reject(struct work *work, size_t index, const char *line, const char *cause,
                   const char *fix)
{
    if (work_wants_cause(work, index)) {
        struct reason *reason = note_first(work, index, line);
        snprintf(reason->cause, REASON_SIZE, "%s", cause);
        snprintf(reason->fix, REASON_SIZE, "%s", fix ? fix : "");
    }
    work->rejects.count++;
    work->rejects.key_count++;
}

void work_reject_value(struct work *work, size_t index, const char *cause, const char *fix)
{
    reject(work, index, NULL, cause, fix);
}

static bool may_be_comment(const struct work *work, const struct line *line)
{
    const struct syntax *syntax = &work->blocks->syntax;
    const mmb_key word = first_word(line->text, line->text + line->size);

    return syntax->comments == COMMENTS_NOWHERE && is_strict(syntax->rule) &&
           work->block.kind == BLOCK_DATA && word.size &&
           is_comment_mark(syntax, *(const char *)word.data);
}

bool work_reject_line(struct work *work, const struct line *line, const char *cause,
                      const char *fix)
{
    if (may_be_comment(work, line))
        return false;
    reject(work, line->index, work->block.kind == BLOCK_DATA ? line->text : NULL, cause, fix);
    return true;
}

void work_explain_flaw(const struct work *work, const struct line *line, struct reason *reason)
{
    if (line->flaw == LINE_HOLDS_CR)
        *reason = (struct reason){CR_CAUSE, CR_FIX};
    else if (line->flaw == LINE_HAS_SEVERAL_KEYS)
        *reason = (struct reason){"the line has several keys, and this command takes one", ""};
    else
        work->blocks->format->explain_flaw(work, line, reason);
}

/* A command that stops at an invalid line must not see the keys after it. */
static void reject_flawed_lines(struct work *work, struct batch *batch)
{
    for (size_t i = 0; i < batch->line_count; i++) {
        struct line *line = &batch->lines[i];
        if (line->flaw == LINE_LACKS_FIELD && may_be_comment(work, line))
            line->flaw = LINE_SOUND;
        if (line->flaw == LINE_SOUND)
            continue;

        if (work_wants_cause(work, line->index))
            work_explain_flaw(work, line, note_first(work, line->index, line->text));
        work->rejects.count++;
        if (work->stop_at_invalid) {
            batch->line_count = i;
            batch->key_count = line->key_end;
        }
    }
}

static bool take_lone_key(struct work *work)
{
    const struct block *block = &work->block;
    struct batch *batch = &work->batch;

    batch_clear(batch);
    batch->keys[batch->key_count++] = (mmb_key){block->data, block->size};
    batch_add_line(batch, (struct line){.text = block->data, .size = (uint32_t)block->size});
    return !work->key_count;
}

static void refuse_overlong_key(struct work *work)
{
    const struct blocks *blocks = work->blocks;
    const struct batch *batch = &work->batch;

    for (size_t i = 0; i < batch->key_count; i++) {
        size_t size = (blocks->syntax.exact ? batch->keys[i] : trim_blanks(batch->keys[i])).size;
        if (size > blocks->limits.key)
            explain_excess(&blocks->limits, "key", size, MMB_MAX_KEY_SIZE,
                           work_refuse(work, 0)->cause, REASON_SIZE);
    }
}

/* Only a list's own entry can be an exception. A name in a hosts file, a rule or a log may be
 * anyone's choice, and must not free another by starting with a hyphen. */
static bool is_list_entry(const struct work *work, const struct line *line, mmb_key key)
{
    return work->block.kind == BLOCK_KEY ||
           (work->blocks->format == &lines_format &&
            key.data == skip_blanks(line->text, line->text + line->size));
}

static void take_out_hosts(struct work *work)
{
    struct batch *batch = &work->batch;

    if (!work->hosts && !(work->hosts = malloc(sizeof *work->hosts))) {
        work_fail_for_memory(work);
        return;
    }
    const struct syntax *syntax = &work->blocks->syntax;
    const bool in_text = syntax->any_key && chooses_fields(&syntax->fields);
    const struct line *line = batch->lines;
    char *room = work->hosts->converted;
    for (size_t i = 0; i < batch->key_count; i++) {
        const mmb_key key = work->hosts->written[i] = batch->keys[i];
        if (syntax->stores_domains) {
            while (line->key_end <= i)
                line++;
            batch->keys[i] = domain_entry_of(key, is_list_entry(work, line, key), room);
        } else {
            batch->keys[i] = host_of(in_text ? word_within(key) : key, room);
        }
        room += batch->keys[i].data == room ? batch->keys[i].size : 0;
    }
}

void work_need_only_ipv4(struct work *work)
{
    if (work->block.kind == BLOCK_DATA && work->blocks->syntax.selection == SELECT_ADDRESSES)
        work->splitter.lines.addresses.needs_only_ipv4 = true;
}

mmb_key work_key_as_written(const struct work *work, size_t index)
{
    return work->hosts ? work->hosts->written[index] : work->batch.keys[index];
}

const struct batch *work_next_batch(struct work *work)
{
    const struct blocks *blocks = work->blocks;

    if (is_over(work) ||
        !(work->block.kind == BLOCK_KEY ? take_lone_key : blocks->format->split)(work))
        return NULL;
    if (work->block.shared && blocks->limits.key)
        refuse_overlong_key(work);
    if (blocks->syntax.rule == MMB_KEYS_HOST)
        take_out_hosts(work);
    if (work->fatal || work->failed)
        return NULL;
    if (work->batch.flawed)
        reject_flawed_lines(work, &work->batch);
    work->key_count += work->batch.key_count;
    return &work->batch;
}

const struct value_batch *work_next_values(struct work *work)
{
    if (is_over(work) || !work->blocks->format->split(work))
        return NULL;
    work->key_count += work->values.count;
    return &work->values;
}

void work_fail(struct work *work, const mmb_error *error)
{
    work->failed = true;
    work->error = *error;
    work->error_fix = NULL;
}

void work_fail_for_memory(struct work *work)
{
    work_fail(work, &(mmb_error){.status = MMB_ERR_SYSTEM, .message = "out of memory"});
}

static bool write_in_order(struct work *work, const void *data, size_t size)
{
    bool granted = sequencer_wait(work->sequencer, work->ticket);
    if (!granted || !output_write(data, size))
        work->failed = true;
    return granted;
}

bool work_flush(struct work *work)
{
    size_t size = work->output_size;
    work->output_size = 0;
    return write_in_order(work, work->output, size);
}

void work_print(struct work *work, const void *data, size_t size)
{
    if (size > sizeof work->output - work->output_size)
        work_flush(work);
    if (size > sizeof work->output) {
        write_in_order(work, data, size);
        return;
    }
    memcpy(work->output + work->output_size, data, size);
    work->output_size += size;
}

void work_print_ended(struct work *work, mmb_key text, char end)
{
    if (text.size >= sizeof work->output - work->output_size) {
        work_print(work, text.data, text.size);
        work_print(work, &end, 1);
        return;
    }
    char *out = work->output + work->output_size;
    work->output_size += text.size + 1;
    out[text.size] = end;
    memcpy(out, text.data, text.size);
}

void work_print_line(struct work *work, const struct line *line)
{
    work_print(work, line->text, line->size);
    if (!line->size || line->text[line->size - 1] != '\n')
        work_print(work, "\n", 1);
}

void work_print_header(void *context, struct work *work, const struct line *header)
{
    (void)context;
    work_print_line(work, header);
}

void work_print_value(struct work *work, const struct value_batch *batch, size_t index)
{
    work_print(work, batch->records + index * batch->record_size, batch->record_size);
}
