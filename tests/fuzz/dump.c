/* Dissects a file, renders it as the command does, and explains a lookup. The pieces tile the file
 * with its own bytes, and a dissection of all of it agrees with verification. */
#include "forged_file.h"
#include "output/hexdump.h"
#include "output/stdout.h"
#include "questions.h"

#include <stdarg.h>
#include <string.h>
#include <unistd.h>

enum {
    /* Rows of a dense payload are all alike, so only the first are compared and rendered. */
    MOST_PIECES_CHECKED = 96,
};

struct tiling {
    const struct forged_file *file;
    uint64_t from;
    uint64_t end; /* Of the last piece. */
    uint64_t pieces;
    uint64_t stop_after;
    bool faulty;
    struct hexdump dump;
};

static void check_printable(const char *text, const char *also)
{
    for (; text && *text; text++)
        REQUIRE((*text >= ' ' && *text <= '~') || strchr(also, *text));
}

/* Takes the place of the command's output. No byte of a file may reach a terminal as it is. */
bool output_format(const char *format, ...)
{
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    const int size = vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    REQUIRE(size >= 0 && (size_t)size == strlen(text));
    check_printable(text, "\n");
    return true;
}

static void compare_bytes(const struct forged_file *file, const mmb_piece *piece)
{
    static const uint8_t zeros[4096];
    uint8_t bytes[sizeof zeros];
    const size_t size = piece->size < sizeof bytes ? piece->size : sizeof bytes;
    REQUIRE(piece->offset < file->size && piece->size <= file->size - piece->offset);
    REQUIRE(!piece->bytes || piece->size <= MMB_ROW_SIZE);
    REQUIRE(pread(file->fd, bytes, size, (off_t)piece->offset) == (ssize_t)size);
    REQUIRE(memcmp(bytes, piece->bytes ? piece->bytes : zeros, size) == 0);
}

static void check_piece(const struct forged_file *file, const mmb_piece *piece)
{
    check_printable(piece->name, "");
    check_printable(piece->value, "");
    check_printable(piece->fault, "");
    if (piece->part == MMB_PART_MISSING)
        REQUIRE(!piece->bytes && piece->fault && piece->offset >= file->size);
    else
        compare_bytes(file, piece);
}

static bool take_piece(void *context, const mmb_piece *piece)
{
    struct tiling *tiling = context;
    REQUIRE(piece->size > 0 && piece->value && tiling->pieces < tiling->stop_after);
    REQUIRE(tiling->pieces > 0 ? piece->offset == tiling->end : piece->offset <= tiling->from);
    tiling->end = piece->offset + piece->size;
    tiling->faulty |= piece->fault != NULL;
    REQUIRE(tiling->end > tiling->from);

    if (tiling->pieces < MOST_PIECES_CHECKED || piece->fault) {
        check_piece(tiling->file, piece);
        REQUIRE(hexdump_piece(&tiling->dump, piece));
    }
    return ++tiling->pieces < tiling->stop_after;
}

static mmb_status dissect(struct tiling *tiling, uint64_t length)
{
    const struct forged_file *file = tiling->file;
    mmb_error err;
    const mmb_status status =
        mmb_dissect(file->path, tiling->from, length, take_piece, tiling, &err);
    hexdump_end(&tiling->dump);

    if (tiling->pieces < tiling->stop_after && tiling->from < file->size && length > 0)
        REQUIRE(tiling->end >= file->size || tiling->end >= tiling->from + length);
    if (status == MMB_OK)
        REQUIRE(!tiling->faulty);
    else
        check_refusal(file, status, &err);
    return status;
}

static void check_cell(const struct forged_file *file, const mmb_cell_reading *cell, unsigned bits)
{
    uint8_t byte = 0;
    if (cell->offset < file->cells_end)
        REQUIRE(pread(file->fd, &byte, 1, (off_t)cell->offset) == 1);
    REQUIRE(cell->bit == cell->position * bits % 8);
    REQUIRE(cell->value == ((unsigned)byte >> cell->bit & ((1U << bits) - 1)));
}

static void explain(mmb_set *set, const struct forged_file *file, mmb_key key)
{
    mmb_explanation lookup = MMB_EXPLANATION_INIT;
    mmb_error err;
    bool found;
    const mmb_status answered = mmb_has(set, key, &found, NULL);
    const mmb_status status = mmb_explain(set, key, &lookup, &err);
    const mmb_params params = params_of(set);
    if (!has_cells(&params) && !has_stages(&params)) {
        check_error(MMB_ERR_ARGUMENT, &err);
        return;
    }
    REQUIRE((status == MMB_ERR_KEY) == (answered == MMB_ERR_KEY));
    if (status == MMB_ERR_KEY || !succeeded(status, &err, file->sound ? CONSISTENT : MAYBE_DAMAGED))
        return;
    REQUIRE(answered == MMB_OK && found == lookup.found && lookup.cell_count <= MMB_MAX_KEY_CELLS);

    bool all_set = lookup.cell_count > 0;
    for (uint32_t i = 0; i < lookup.cell_count; i++) {
        all_set &= lookup.cells[i].value != 0;
        if (file->sound)
            check_cell(file, &lookup.cells[i], lookup.cell_bits);
    }
    REQUIRE(found == all_set);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct choices choices = {data, size};
    const struct forged_file file = forged_file_make(&choices);

    struct tiling whole = {.file = &file, .stop_after = UINT64_MAX, .dump.folds_entries = true};
    const bool faultless = dissect(&whole, UINT64_MAX) == MMB_OK;

    struct tiling part = {.file = &file, .from = choose_number(&choices)};
    part.stop_after = MOST_PIECES_CHECKED - choose_byte(&choices) % MOST_PIECES_CHECKED;
    REQUIRE(dissect(&part, choose_number(&choices)) == MMB_OK || !faultless);

    mmb_state state;
    mmb_set *set = forged_file_open(&file, 0);
    const bool verifies = set && mmb_verify(set, NULL, NULL, &state, NULL) == MMB_OK;
    /* A dump knows the container's rules, and a kind that never changes has more of its own. */
    REQUIRE(faultless == verifies || (faultless && file.is_immutable));
    if (set)
        explain(set, &file, choose_key(&choices));
    REQUIRE(mmb_close(set, NULL) == MMB_OK);
    forged_file_free(&file);
    return 0;
}
