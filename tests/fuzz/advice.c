/* Asks for every sort of advice on a text. The input is the options, the line that is at fault, the
 * room for a list of paths, a size to repeat the text to, and the text. */
#include "input/advice.h"
#include "input/json/paths.h"
#include "input/scan.h"
#include "line_options.h"

#include <ctype.h>

enum {
    /* Past the limits on what advice looks at, so that work that grows too fast times out. */
    LONGEST_TEXT = 128 << 10,
    /* No byte takes more than four in a word, so this many fit. */
    SURE_WORD_SIZE = 64,
};

/* It has no terminator, so that the advice must write one. The caller frees it. */
static char *dirty_buffer(size_t size)
{
    char *buffer = malloc(size);
    REQUIRE(buffer);
    return memset(buffer, 'x', size);
}

static void check_line_advice(const struct syntax *syntax, mmb_key text, unsigned lines_above)
{
    const char *end = end_of(text);
    const char *line = text.data;
    char *fix = dirty_buffer(REASON_SIZE);

    for (; lines_above && end - find_byte(line, end, '\n') > 1; lines_above--)
        line = find_byte(line, end, '\n') + 1;
    const bool is_worth_skipping =
        advise_on_line(syntax, text, skip_byte_order_mark(line, end), fix);
    REQUIRE(memchr(fix, '\0', REASON_SIZE) && (is_worth_skipping || !*fix));
    free(fix);
}

static void check_guess(mmb_key text)
{
    char *guess = dirty_buffer(REASON_SIZE);
    const bool guessed = guess_options(text, guess);

    REQUIRE(memchr(guess, '\0', REASON_SIZE) && guessed == (*guess != '\0'));
    free(guess);
}

static void check_paths(mmb_key text, mmb_key_rule rule, uint8_t room)
{
    const size_t most = 1 + room % 16U;
    const size_t size = 1 + 4 * (size_t)room;
    char *paths = dirty_buffer(size);
    const size_t count = suggest_json_paths(text, rule, most, paths, size);

    REQUIRE(memchr(paths, '\0', size) && count <= most && !count == !*paths);
    free(paths);
}

/* Reads a word as a shell does, and requires that nothing in it is special to one. */
static size_t unquote(const char *word, char *out)
{
    bool quoted = false;
    size_t size = 0;

    for (const char *at = word; *at; at++) {
        if (*at == '\'') {
            quoted = !quoted;
            continue;
        }
        if (!quoted && *at == '\\')
            REQUIRE(*++at == '\'');
        else
            REQUIRE(quoted || isalnum((unsigned char)*at) || strchr("._-,:@/+", *at));
        out[size++] = *at;
    }
    REQUIRE(!quoted);
    return size;
}

static void check_shell_word(mmb_key text)
{
    const struct shell_word word = shell_word(text);
    char read_back[sizeof word.text];

    REQUIRE(*word.text && memchr(word.text, '\0', sizeof word.text));
    /* No word of a command line can hold one. */
    if (memchr(text.data, '\0', text.size))
        return;
    const size_t size = unquote(word.text, read_back);
    REQUIRE(size == text.size || (size >= SURE_WORD_SIZE && size < text.size));
    REQUIRE(memcmp(read_back, text.data, size) == 0);
}

/* Most choices leave the text as it is, since a long one is slow. */
static size_t choose_size(struct choices *choices)
{
    const uint8_t form = choose_byte(choices);
    const size_t size = form >= 0xF8 ? (size_t)LONGEST_TEXT >> form % 8 : 0;

    return choices->size && size ? size : choices->size;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct choices choices = {data, size};
    const struct line_options options = choose_line_options(&choices);
    const struct syntax syntax = syntax_of(&options);
    const uint8_t lines_above = choose_byte(&choices);
    const uint8_t room = choose_byte(&choices);
    const size_t text_size = choose_size(&choices);
    char *copy = dirty_buffer(text_size ? text_size : 1);
    const mmb_key text = {copy, text_size};

    for (size_t i = 0; i < text_size; i++)
        copy[i] = (char)choices.data[i % choices.size];
    if (text_size)
        check_line_advice(&syntax, text, lines_above % 8U);
    check_guess(text);
    check_paths(text, options.rule, room);
    check_shell_word(text);
    free(copy);
    return 0;
}
