#include "output/terminal.h"

#include "options/numbers.h"

#include <langinfo.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <wchar.h>

#define DEFAULT_WIDTH 80

size_t terminal_width(void)
{
    const char *columns = getenv("COLUMNS");
    uint64_t width;
    struct winsize window;

    if (columns && parse_whole(columns, &width) && width)
        return width;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col)
        return window.ws_col;
    return DEFAULT_WIDTH;
}

bool terminal_is_utf8(void)
{
    locale_t locale = newlocale(LC_CTYPE_MASK, "", (locale_t)0);
    if (!locale)
        return false;
    bool utf8 = strcmp(nl_langinfo_l(CODESET, locale), "UTF-8") == 0;
    freelocale(locale);
    return utf8;
}

locale_t utf8_locale(void)
{
    static locale_t utf8;

    if (!utf8)
        utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    return utf8;
}

size_t text_width(const char *text)
{
    locale_t previous = uselocale(utf8_locale());
    mbstate_t state = {0};
    size_t width = 0;
    for (wchar_t character; text && mbsrtowcs(&character, &text, 1, &state) == 1;)
        width += wcwidth(character) < 0 ? 1 : (size_t)wcwidth(character);
    uselocale(previous);
    return width;
}
