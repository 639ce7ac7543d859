#include "store/output.h"

#include "core/buffer.h"
#include "core/structs.h"
#include "core/threads.h"
#include "format/schema.h"
#include "spill/scratch.h"
#include "store/chunks.h"
#include "store/count.h"
#include "store/sink.h"

#include <fcntl.h>
#include <mmbits/system.h>
#include <stdlib.h>

mmb_status mmb_resolve_build_options(const mmb_build_options *given, mmb_build_options *options,
                                     mmb_error *err)
{
    MMB_TRY(mmb_import_struct(options, sizeof *options, given, "mmb_build_options", err));
    MMB_TRY(mmb_check_flags(options->flags, MMB_BUILD_FORCE, "mmb_build_options", err));
    options->memory = mmb_memory_budget(options->memory);
    if (options->memory < MMB_MIN_MEMORY)
        return MMB_FAIL(err, MMB_ERR_ARGUMENT, "a build needs at least 16 MiB of memory");
    if (options->max_change != 0 && !(options->max_change >= 1))
        return MMB_FAIL(err, MMB_ERR_ARGUMENT, "max_change must be at least 1, not %g",
                        options->max_change);
    options->threads = mmb_thread_count(options->threads);

    return options->temp_dir ? mmb_check_scratch_folder(options->temp_dir, err) : MMB_OK;
}

mmb_status mmb_output_begin(mmb_output *output, const char *path, const mmb_wait *wait,
                            mmb_error *err)
{
    *output = (mmb_output){0};
    MMB_TRY(mmb_draft_begin(&output->draft, path, wait, err));
    output->name = output->draft.path;
    return MMB_OK;
}

void mmb_output_begin_in_memory(mmb_output *output)
{
    *output = (mmb_output){.name = "the set in memory", .in_memory = true};
}

const char *mmb_output_spill_folder(const mmb_output *output, const char *temp_dir)
{
    if (temp_dir)
        return temp_dir;
    return output->in_memory ? mmb_temp_dir() : output->draft.folder_path;
}

const char *mmb_output_spool_folder(const mmb_output *output, const char *temp_dir)
{
    return output->in_memory ? NULL : mmb_output_spill_folder(output, temp_dir);
}

static mmb_status limit_status(const mmb_output *output, int error, const char *source,
                               mmb_error *err)
{
    return error ? MMB_FAIL_SYSTEM(err, error, "%s: cannot make it as private as %s", output->name,
                                   source)
                 : MMB_OK;
}

static int limit_to_path(mmb_output *output, const char *source, mmb_derivation derivation)
{
    if (output->in_memory)
        return mmb_audience_limit(&output->audience, source, derivation);
    const mmb_draft *draft = &output->draft;
    return draft->old_fd < 0 ? mmb_access_limit(draft->model_fd, source, derivation) : 0;
}

mmb_status mmb_output_limit_to_path(mmb_output *output, const char *source,
                                    mmb_derivation derivation, mmb_error *err)
{
    return limit_status(output, limit_to_path(output, source, derivation), source, err);
}

/* A file goes by its descriptor, since its path may name another by now. */
mmb_status mmb_output_limit_to_set(mmb_output *output, const mmb_locked_file *source,
                                   mmb_error *err)
{
    const mmb_file *file = source->file;
    const int fd = source->locks.open ? source->locks.fd : file->fd;
    int error = 0;
    if (!file->is_embedded)
        error = limit_to_path(output, mmb_path_of_fd(fd).text, MMB_IS_A_COPY);
    else if (output->in_memory)
        mmb_audience_join(&output->audience, file->audience);
    else if (output->draft.old_fd < 0)
        error = mmb_access_limit_to_audience(output->draft.model_fd, file->audience);
    return limit_status(output, error, file->path, err);
}

static const char *case_note(bool ignore_case)
{
    return ignore_case ? " (ignoring case)" : "";
}

mmb_status mmb_output_check_target(mmb_output *output, const mmb_params *params,
                                   const mmb_build_options *options, mmb_error *err)
{
    /* A file of no bytes, such as mktemp makes, has nothing to lose. */
    const mmb_draft *draft = &output->draft;
    if (output->in_memory || draft->old_fd < 0 || draft->old_status.st_size == 0 ||
        options->flags & MMB_BUILD_FORCE)
        return MMB_OK;

    mmb_header old;
    mmb_error why;
    if (mmb_read_header(draft->old_fd, draft->path, &old, &why) != MMB_OK)
        return why.status == MMB_ERR_SYSTEM
                   ? mmb_pass_error(err, &why)
                   : MMB_FAIL(err, MMB_ERR_EXISTS, "%s; it was not replaced", why.message);
    if (old.schema->traits.kind != params->kind || old.hasher.rule != params->keys ||
        old.hasher.ignore_case != (bool)params->ignore_case)
        return MMB_FAIL(err, MMB_ERR_EXISTS,
                        "%s: is a %s of %s keys%s; it was not replaced by a %s of %s keys%s",
                        draft->path, old.schema->traits.noun, mmb_key_rule_name(old.hasher.rule),
                        case_note(old.hasher.ignore_case), mmb_schema_of(params->kind)->traits.noun,
                        mmb_key_rule_name(params->keys), case_note(params->ignore_case));

    /* An old file that cannot be counted is given the benefit of the doubt. */
    mmb_file file;
    uint64_t count;
    output->guards_members =
        mmb_file_open(&file, AT_FDCWD, mmb_path_of_fd(draft->old_fd).text, false, NULL) != MMB_OK ||
        mmb_cells_set(&file, &count, NULL) != MMB_OK || count > 0;
    mmb_file_close(&file);
    return MMB_OK;
}

/* One worker's window, between being filled and being written. */
struct buffer {
    mmb_window window;
    uint8_t *scratch;
    uint64_t *entries;
};

struct writing {
    const mmb_payload_source *source;
    mmb_sink sink;
    struct buffer buffers[MMB_MAX_THREADS];
};

static mmb_status reset_buffer(struct buffer *buffer, size_t window_chunks, mmb_error *err)
{
    mmb_window *window = &buffer->window;
    if (!buffer->scratch) {
        buffer->scratch = mmb_pages_new(window_chunks * MMB_CHUNK_SIZE, MMB_SMALL_PAGES);
        buffer->entries = calloc(window_chunks, sizeof *buffer->entries);
        window->touched = calloc(window_chunks, sizeof *window->touched);
        if (!buffer->scratch || !buffer->entries || !window->touched)
            return MMB_FAIL_MEMORY(err);
    }

    /* Clear only what the last window used, so that a sparse file costs little. */
    for (size_t i = 0; i < window->chunks; i++) {
        if (window->touched[i] && window->bytes == buffer->scratch)
            memset(buffer->scratch + i * MMB_CHUNK_SIZE, 0, MMB_CHUNK_SIZE);
        window->touched[i] = false;
    }
    window->bytes = buffer->scratch;
    return MMB_OK;
}

static mmb_status fill_window(void *context, size_t index, unsigned worker, mmb_error *err)
{
    struct writing *writing = context;
    const mmb_payload_source *source = writing->source;
    struct buffer *buffer = &writing->buffers[worker];
    MMB_TRY(reset_buffer(buffer, source->window_chunks, err));

    mmb_window *window = &buffer->window;
    window->first_chunk = index * source->window_chunks;
    window->chunks = mmb_min(source->window_chunks, source->chunks - window->first_chunk);
    MMB_TRY(source->fill(source->context, window, err));
    for (size_t i = 0; i < window->chunks; i++)
        if (window->touched[i])
            buffer->entries[i] = mmb_entry_of_bytes(writing->sink.header, window->first_chunk + i,
                                                    window->bytes + i * MMB_CHUNK_SIZE);
    return MMB_OK;
}

static mmb_status write_window(void *context, size_t index, unsigned worker, mmb_error *err)
{
    (void)index;
    struct writing *writing = context;
    const struct buffer *buffer = &writing->buffers[worker];
    const mmb_window *window = &buffer->window;
    for (size_t i = 0; i < window->chunks; i++)
        if (window->touched[i] && mmb_entry_tag(buffer->entries[i]) == MMB_TAG_CLEAN)
            MMB_TRY(mmb_sink_add(&writing->sink, window->first_chunk + i,
                                 window->bytes + i * MMB_CHUNK_SIZE, buffer->entries[i], err));
    return MMB_OK;
}

static mmb_status reserve(mmb_output *output, size_t capacity, mmb_error *err)
{
    mmb_buffer larger;
    MMB_TRY(mmb_buffer_new(&larger, capacity, err));
    larger.size = output->buffer.size;
    if (larger.size > 0)
        memcpy(larger.data, output->buffer.data, larger.size);
    mmb_buffer_free(&output->buffer);
    output->buffer = larger;
    output->capacity = capacity;
    return MMB_OK;
}

static mmb_status open_sink(mmb_output *output, const mmb_header *header, uint64_t chunks,
                            mmb_sink *sink, mmb_error *err)
{
    if (!output->in_memory)
        return mmb_sink_init(sink, header, output->draft.fd, output->name, err);
    MMB_TRY(reserve(output, mmb_file_length(header, mmb_max(chunks, header->fewest_chunks)), err));
    mmb_sink_init_in_memory(sink, header, output->buffer.data);
    return MMB_OK;
}

mmb_status mmb_output_write(mmb_output *output, const mmb_header *header,
                            const mmb_payload_source *source, mmb_error *err)
{
    struct writing writing = {.source = source};
    mmb_status status = open_sink(output, header, source->chunks, &writing.sink, err);
    if (status == MMB_OK)
        status = mmb_run_tasks(mmb_divide_up(source->chunks, source->window_chunks),
                               source->threads, fill_window, write_window, &writing, err);
    if (status == MMB_OK)
        status = mmb_sink_finish(&writing.sink, err);
    output->cells_set = writing.sink.cells_set;
    /* Empty chunks at the end are no part of the file. */
    if (status == MMB_OK && output->in_memory)
        output->buffer.size = mmb_file_length(header, writing.sink.next_chunk);

    for (size_t i = 0; i < MMB_MAX_THREADS; i++) {
        mmb_pages_free(writing.buffers[i].scratch, source->window_chunks * MMB_CHUNK_SIZE);
        free(writing.buffers[i].entries);
        free(writing.buffers[i].window.touched);
    }
    mmb_sink_free(&writing.sink);
    return status;
}

mmb_status mmb_output_write_at(mmb_output *output, const void *bytes, size_t size, uint64_t offset,
                               mmb_error *err)
{
    if (!output->in_memory) {
        const int error = mmb_write_at(output->draft.fd, bytes, size, offset);
        return error ? MMB_FAIL_SYSTEM(err, error, "%s: cannot write", output->name) : MMB_OK;
    }
    if (offset + size > output->capacity)
        MMB_TRY(reserve(output, 2 * (offset + size), err));
    memcpy(output->buffer.data + offset, bytes, size);
    output->buffer.size = mmb_max(output->buffer.size, offset + size);
    return MMB_OK;
}

mmb_status mmb_output_write_directory(mmb_output *output, const mmb_header *header,
                                      const mmb_record *records, mmb_error *err)
{
    mmb_directory directory = {.epoch = mmb_epoch_encode(header, 0)};
    if (records)
        memcpy(directory.records, records, sizeof directory.records);
    mmb_stored_directory stored;
    mmb_directory_encode(header, &directory, &stored);
    return mmb_output_write_at(output, &stored, sizeof stored, MMB_DIRECTORY_OFFSET, err);
}

mmb_status mmb_output_publish(mmb_output *output, mmb_error *err)
{
    if (output->guards_members && output->cells_set == 0)
        return MMB_FAIL(err, MMB_ERR_EXISTS,
                        "%s: has keys and the new set is empty; it was not replaced", output->name);
    return output->in_memory ? MMB_OK : mmb_draft_publish(&output->draft, err);
}

void mmb_output_end(mmb_output *output)
{
    if (output->in_memory)
        mmb_buffer_free(&output->buffer);
    else
        mmb_draft_end(&output->draft);
}
