#include "output/hexdump.h"

#include "output/format.h"
#include "output/stdout.h"
#include "output/style.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

enum {
    WORD_SIZE = 8,
    WORD_WIDTH = 3 * WORD_SIZE,
    ROW_WIDTH = 3 * MMB_ROW_SIZE + 1,
    NAME_WIDTH = 15,
    MEMBERS_WIDTH = 35,
};

static void print_offset(uint64_t offset)
{
    output_format("%s%08" PRIx64 "%s", style(STYLE_FAINT), offset, style(STYLE_PLAIN));
}

/* Zeros are faint, so that the rest stands out. */
static void print_bytes(const mmb_piece *piece, int width)
{
    static const char digits[] = "0123456789abcdef";
    char text[MMB_ROW_SIZE * 16];
    char *end = text;
    int columns = 0;
    enum style current = STYLE_PLAIN;

    for (size_t i = 0; i < piece->size; i++) {
        uint8_t byte = piece->bytes[i];
        enum style wanted = byte ? STYLE_PLAIN : STYLE_FAINT;
        if (piece->fault && piece->size <= WORD_SIZE)
            wanted = STYLE_BAD;
        if (wanted != current)
            end = stpcpy(end, style(current = wanted));
        end = stpcpy(end, i == WORD_SIZE ? "  " : " ");
        *end++ = digits[byte >> 4];
        *end++ = digits[byte & 15];
        columns += i == WORD_SIZE ? 4 : 3;
    }
    output_format(" %.*s%s%*s  ", (int)(end - text), text, style(STYLE_PLAIN), width - columns, "");
}

static void print_meaning(const mmb_piece *piece, int name_width)
{
    bool more = *piece->value || piece->fault;
    output_format("%s%-*s%s", style(STYLE_LABEL), more ? name_width : 0, piece->name,
                  style(STYLE_PLAIN));
    if (*piece->value)
        output_format("  %s", piece->value);
    if (piece->fault)
        output_format("  %s!! %s%s", style(STYLE_BAD), piece->fault, style(STYLE_PLAIN));
}

static void print_characters(const mmb_piece *piece)
{
    char text[MMB_ROW_SIZE];
    for (size_t i = 0; i < piece->size; i++)
        text[i] = (char)(piece->bytes[i] >= ' ' && piece->bytes[i] <= '~' ? piece->bytes[i] : '.');
    output_format("|%.*s|", (int)piece->size, text);
}

static bool is_set(const mmb_piece *piece, size_t cell)
{
    size_t bit = cell * piece->cell_bits;
    return piece->bytes[bit / 8] >> bit % 8 & ((1U << piece->cell_bits) - 1);
}

static size_t cells_in(const mmb_piece *piece)
{
    return piece->size * 8 / piece->cell_bits;
}

static size_t count_set(const mmb_piece *piece, size_t from)
{
    size_t count = 0;
    for (size_t cell = from; cell < cells_in(piece); cell++)
        count += is_set(piece, cell);
    return count;
}

static int64_t value_of(const mmb_piece *piece, size_t cell)
{
    return (int64_t)((uint64_t)piece->base + piece->position + cell);
}

/* As many of a row's members as fit, and the number of the others. */
static void print_members(const mmb_piece *piece)
{
    int width = 0;
    for (size_t cell = 0; cell < cells_in(piece); cell++) {
        if (!is_set(piece, cell))
            continue;
        size_t first = cell;
        while (cell + 1 < cells_in(piece) && is_set(piece, cell + 1))
            cell++;

        char text[RANGE_TEXT_SIZE];
        mmb_range run = {value_of(piece, first), value_of(piece, cell)};
        int size = (int)((first == cell ? format_value(text, piece->keys, run.low)
                                        : format_range(text, piece->keys, run)) -
                         text);
        if (width && width + size > MEMBERS_WIDTH) {
            output_format(" %s+%zu%s", style(STYLE_FAINT), count_set(piece, first),
                          style(STYLE_PLAIN));
            return;
        }
        output_format("%s%.*s", width ? " " : "", size, text);
        width += size + 1;
    }
}

static void print_row(const mmb_piece *piece)
{
    print_bytes(piece, ROW_WIDTH);
    if (!piece->cell_bits)
        print_characters(piece);
    else if (piece->keys == MMB_KEYS_DEFAULT)
        output_format("%zu of %zu set", count_set(piece, 0), cells_in(piece));
    else
        print_members(piece);
}

static void print_run(const mmb_piece *piece, int width)
{
    char text[64];
    snprintf(text, sizeof text, "* %s %s", format_size((double)piece->size).text,
             piece->part == MMB_PART_MISSING ? "missing" : "of zeros");
    output_format("  %s%-*s%s", style(STYLE_FAINT), width, text, style(STYLE_PLAIN));
}

static void print_heading(const struct hexdump *dump, mmb_part part)
{
    static const char *const titles[] = {
        [MMB_PART_HEADER] = "Header",     [MMB_PART_STATE] = "State",
        [MMB_PART_TABLE] = "Chunk table", [MMB_PART_PADDING] = "Padding",
        [MMB_PART_PAYLOAD] = "Payload",   [MMB_PART_UNKNOWN] = "Other bytes",
        [MMB_PART_MISSING] = "Missing",   [MMB_PART_DIRECTORY] = "Directory of stages",
    };
    output_format("%s%s%s%s\n", dump->end ? "\n" : "", style(STYLE_HEADING), titles[part],
                  style(STYLE_PLAIN));
}

static bool is_field(const mmb_piece *piece)
{
    return piece->bytes && piece->name && piece->size <= WORD_SIZE &&
           (piece->part <= MMB_PART_TABLE || piece->part == MMB_PART_DIRECTORY);
}

static bool print_piece(const mmb_piece *piece)
{
    /* A name that is for several rows has a line above them. */
    bool beside =
        piece->name && piece->part != MMB_PART_PAYLOAD && (is_field(piece) || !piece->bytes);
    if (piece->name && !beside) {
        print_meaning(piece, 0);
        output_format("\n");
    }

    print_offset(piece->offset);
    if (is_field(piece))
        print_bytes(piece, WORD_WIDTH);
    else if (piece->bytes)
        print_row(piece);
    else
        print_run(piece, beside ? WORD_WIDTH + 1 : 0);
    if (beside)
        print_meaning(piece, NAME_WIDTH);
    return output_format("\n");
}

static bool is_whole_row(const mmb_piece *piece)
{
    return piece->bytes && piece->size == MMB_ROW_SIZE;
}

/* Of the table, or any piece of a vacant record of the directory. */
static bool is_empty_entry(const struct hexdump *dump, const mmb_piece *piece)
{
    if (piece->part == MMB_PART_DIRECTORY)
        return piece->name ? !piece->fault && strcmp(piece->value, "vacant") == 0
                           : dump->after_empty_entry;
    return piece->part == MMB_PART_TABLE && !piece->fault && strcmp(piece->value, "empty") == 0;
}

static bool repeats(const struct hexdump *dump, const mmb_piece *piece)
{
    if (dump->after_empty_entry)
        return dump->folds_entries && piece->part == dump->part && is_empty_entry(dump, piece) &&
               (piece->name || dump->folded);
    return dump->after_row && !piece->name && is_whole_row(piece) &&
           memcmp(dump->row, piece->bytes, MMB_ROW_SIZE) == 0;
}

static void end_fold(struct hexdump *dump)
{
    if (dump->folded)
        output_format("%s*         %" PRIu64 " more %s%s\n", style(STYLE_FAINT), dump->folded,
                      dump->after_row ? "with the same bytes" : "empty", style(STYLE_PLAIN));
    dump->folded = 0;
}

bool hexdump_piece(void *context, const mmb_piece *piece)
{
    struct hexdump *dump = context;
    bool written = true;

    if (repeats(dump, piece)) {
        dump->folded += piece->name || dump->after_row;
    } else {
        end_fold(dump);
        if (piece->part != dump->part)
            print_heading(dump, piece->part);
        written = print_piece(piece);
        dump->after_empty_entry = is_empty_entry(dump, piece);
        dump->after_row = is_whole_row(piece) && !dump->after_empty_entry;
        if (dump->after_row)
            memcpy(dump->row, piece->bytes, MMB_ROW_SIZE);
    }
    dump->part = piece->part;
    dump->end = piece->offset + piece->size;
    return written;
}

void hexdump_end(struct hexdump *dump)
{
    end_fold(dump);
    if (dump->end && dump->part != MMB_PART_MISSING) {
        print_offset(dump->end);
        output_format("\n");
    }
}

void hexdump_rows(const uint8_t *bytes, size_t size, uint64_t offset)
{
    for (size_t at = 0; at < size; at += MMB_ROW_SIZE)
        print_piece(&(mmb_piece){.part = MMB_PART_UNKNOWN,
                                 .offset = offset + at,
                                 .bytes = bytes + at,
                                 .size = MIN(size - at, MMB_ROW_SIZE)});
}
