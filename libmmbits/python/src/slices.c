/* Handing a batch to the library slice by slice, and keeping its results in step with the rows. */
#include "parts.h"

/* 2^64 - 1 and -1 have the same bits, and neither may pass for the other. */
static size_t count_fitting(const struct column *column, mmb_key_rule rule, struct slice slice)
{
    const bool may_misfit =
        rule == MMB_KEYS_UINT ? column->is_signed : !column->is_signed && column->width == 8;
    int64_t all_bits = 0;
    for (size_t i = 0; may_misfit && i < slice.count; i++)
        all_bits |= slice.values[i];
    if (all_bits >= 0)
        return slice.count;
    size_t count = 0;
    while (count < slice.count && slice.values[count] >= 0)
        count++;
    return count;
}

static bool is_str(const struct batch *batch, const struct page *page, size_t key)
{
    const Py_ssize_t position =
        page->is_gathered ? page->positions[key] : (Py_ssize_t)(page->first_row + key);
    return batch->keys.layout == KEYS && PyUnicode_Check(PyTuple_GetItem(batch->owner, position));
}

/* The keys before the first binary one that a rule would trim. Few slices need the GIL. */
static size_t count_untrimmed(const struct batch *batch, const struct page *page)
{
    const struct slice slice = page->slice;
    size_t count = 0;
    while (count < slice.count && !may_be_trimmed_binary(slice.keys[count]))
        count++;
    if (count == slice.count)
        return count;
    const PyGILState_STATE state = PyGILState_Ensure();
    while (count < slice.count &&
           (is_str(batch, page, count) || !is_trimmed_binary(slice.keys[count])))
        count++;
    PyGILState_Release(state);
    return count;
}

/* The digests before the first that is hex text too, and so another key in a list of bytes. */
static size_t count_unambiguous(struct slice slice)
{
    size_t count = 0;
    while (count < slice.count && mmb_check_key(MMB_KEYS_HEX, slice.keys[count], NULL) != MMB_OK)
        count++;
    return count;
}

/* How many of the page's keys mean to the library what they do to Python. If that is not all of
 * them, `refusal` says why. */
static size_t prepare_keys(const struct batch *batch, mmb_key_rule rule, struct page *page,
                           mmb_error *refusal)
{
    const struct column *column = &batch->keys;
    size_t count = page->slice.count;
    if (page->slice.values) {
        count = count_fitting(column, rule, page->slice);
        if (count < page->slice.count)
            describe_misfit(refusal, count, rule, !column->is_signed);
    } else if (column->content == BINARY && rule != MMB_KEYS_BYTES) {
        count = count_untrimmed(batch, page);
        if (count < page->slice.count)
            describe_trimming(refusal, count);
    } else if (batch->digits) {
        count = column->content == UUIDS ? count : count_unambiguous(page->slice);
        if (count < page->slice.count)
            *refusal = (mmb_error){MMB_ERR_KEY, 0, count,
                                   "under the rule hex, fixed-size binary holds raw digests, but "
                                   "an item is hex text; cast a column of such text to strings"};
        spell_digests(batch, page, count);
    }
    return count;
}

/* Moves the results of the page's first keys to their rows, and fills in those of the nulls. */
static void spread(const struct page *page, size_t key_count, size_t row_count,
                   struct result_type type)
{
    uint8_t *results = page->slice.results;
    if (key_count == row_count || type.size == 0)
        return;
    if (type.size == 1) {
        uint8_t packed[SLICE];
        memcpy(packed, results, key_count);
        memset(results, type.null_byte, row_count);
        for (size_t key = 0; key < key_count; key++)
            results[page->rows[key]] = packed[key];
        return;
    }
    for (size_t row = row_count, key = key_count; row-- > 0;) {
        if (key > 0 && page->rows[key - 1] == row)
            memmove(results + row * type.size, results + --key * type.size, type.size);
        else
            memset(results + row * type.size, type.null_byte, type.size);
    }
}

void run_part(struct part *part)
{
    const struct batch *batch = &part->batch;
    const struct result_type type = part->type;
    mmb_error *error = &part->error;
    struct page page;
    part->outcome = FINISHED;
    for (size_t first = part->first_row; first < part->end_row; first += SLICE) {
        read_page(batch, first, &page);
        page.slice.results = part->results + first * type.size;
        mmb_error refusal;
        struct slice slice = page.slice;
        slice.count = prepare_keys(batch, part->rule, &page, &refusal);

        bool failed = part->call(part->context, slice, error) != MMB_OK;
        if (!failed && slice.count < page.slice.count) {
            *error = refusal;
            failed = true;
        }
        const size_t keys_done = failed && error->index < slice.count ? error->index : slice.count;
        size_t rows_done = page.row_count;
        if (keys_done < page.slice.count)
            rows_done = page.is_gathered ? page.rows[keys_done] : keys_done;
        spread(&page, keys_done, rows_done, type);
        if (!failed && page.stop == NOT_STOPPED)
            continue;

        if (!failed && page.stop == AT_BAD_CODE)
            *error = (mmb_error){MMB_ERR_KEY, 0, 0, "a row's code is beyond its dictionary"};
        error->index = first + rows_done;
        part->outcome = !failed && page.stop == AT_NULL ? MET_NULL : FAILED;
        return;
    }
}

static bool record(PyObject *progress, size_t count, PyObject *results, size_t result_size)
{
    if (PyByteArray_Resize(results, (Py_ssize_t)(count * result_size)) != 0)
        return false;
    PyObject *step = Py_BuildValue("nO", (Py_ssize_t)count, results);
    const bool recorded = step && PyList_Append(progress, step) == 0;
    Py_XDECREF(step);
    return recorded;
}

PyObject *call_with_keys_on_threads(PyObject *arguments, mmb_key_rule rule, slice_call *call,
                                    void *context, struct result_type type, uint64_t threads)
{
    PyObject *description;
    int skip_nulls;
    PyObject *progress;
    if (!PyArg_ParseTuple(arguments, "O!pO", &PyTuple_Type, &description, &skip_nulls, &progress))
        return NULL;
    struct batch batch;
    PyObject *results =
        batch_open(&batch, description, rule)
            ? PyByteArray_FromStringAndSize(NULL, (Py_ssize_t)(batch_rows(&batch) * type.size))
            : NULL;
    PyObject *returned = NULL;
    if (results) {
        batch.skip_nulls = skip_nulls;
        struct part whole = {.batch = batch,
                             .end_row = batch_rows(&batch),
                             .rule = rule,
                             .call = call,
                             .context = context,
                             .results = PyByteArray_AsString(results),
                             .type = type};
        WITHOUT_GIL(run_part_on_threads(&whole, threads));
        const size_t rows = whole.outcome == FINISHED ? whole.end_row : whole.error.index;
        if (record(progress, rows, results, type.size))
            returned = whole.outcome == FAILED ? raise_error(&whole.error)
                                               : PyBool_FromLong(whole.outcome == FINISHED);
        Py_DECREF(results);
    }
    batch_release(&batch);
    return returned;
}

PyObject *call_with_keys(PyObject *arguments, mmb_key_rule rule, slice_call *call, void *context,
                         struct result_type type)
{
    return call_with_keys_on_threads(arguments, rule, call, context, type, 1);
}
