#include "map/groups.h"

#include "input/scan.h"
#include "output/format.h"
#include "output/stdout.h"
#include "output/style.h"
#include "output/terminal.h"
#include "sets/open.h"

#include <stdio.h>
#include <sys/param.h>

#define MOST_BARS 16
#define KEYS_AT_ONCE 512
#define LONGEST_LABEL 63

struct group {
    char name[LONGEST_LABEL];
    size_t size;
    uint64_t count;
};

struct chart {
    struct group largest[MOST_BARS + 1]; /* Descending. The last is room for one to drop out. */
    uint64_t group_count;
    uint64_t key_count;
};

static mmb_key group_of(mmb_key_rule rule, mmb_key key)
{
    const char *dot = rule == MMB_KEYS_DOMAIN ? memrchr(key.data, '.', key.size) : NULL;

    key = dot ? key_between(dot + 1, end_of(key)) : key;
    key.size = MIN(key.size, rule == MMB_KEYS_DOMAIN ? LONGEST_LABEL : 1);
    return key;
}

static void end_group(struct chart *chart, const struct group *group)
{
    size_t at = MIN(chart->group_count, MOST_BARS);

    if (!group->count)
        return;
    for (; at > 0 && chart->largest[at - 1].count < group->count; at--)
        chart->largest[at] = chart->largest[at - 1];
    chart->largest[at] = *group;
    chart->group_count++;
    chart->key_count += group->count;
}

/* The keys of a group are neighbours in a listing. */
static bool count_groups(mmb_set *set, mmb_key_rule rule, struct chart *chart)
{
    mmb_listed_key keys[KEYS_AT_ONCE];
    struct group group = {0};
    mmb_listing *listing;
    mmb_error error;

    mmb_status status = mmb_listing_open(set, &listing, &error);
    for (size_t count = 1; status == MMB_OK && count;) {
        status = mmb_listing_next_keys(listing, keys, KEYS_AT_ONCE, &count, &error);
        for (size_t i = 0; status == MMB_OK && i < count; i++) {
            const mmb_key name = group_of(rule, keys[i].key);
            if (name.size != group.size || memcmp(name.data, group.name, name.size) != 0) {
                end_group(chart, &group);
                group = (struct group){.size = name.size};
                memcpy(group.name, name.data, name.size);
            }
            group.count++;
        }
    }
    end_group(chart, &group);
    mmb_listing_close(listing);
    return status == MMB_OK || complain_of(&error);
}

struct label {
    char text[LONGEST_LABEL + 1];
};

static struct label label_of(const struct group *group)
{
    const unsigned char first = (unsigned char)group->name[0];
    struct label label = {"(empty)"};

    if (group->size && (first <= ' ' || first > '~'))
        snprintf(label.text, sizeof label.text, "\\x%02x", first);
    else if (group->size)
        snprintf(label.text, sizeof label.text, "%.*s", (int)group->size, group->name);
    return label;
}

static void draw_chart(const struct chart *chart, const char *grouping)
{
    const size_t bars = MIN(chart->group_count, MOST_BARS);
    const uint64_t most = chart->largest[0].count;
    const int count_width = (int)strlen(format_count(most).text);
    const char *mark = terminal_is_utf8() ? "█" : "#";
    uint64_t others = chart->key_count;
    int label_width = 0;

    for (size_t i = 0; i < bars; i++)
        label_width = MAX(label_width, (int)strlen(label_of(&chart->largest[i]).text));
    const int room = MAX((int)terminal_width() - label_width - count_width - 3, 1);

    output_format("%s%s %s, by %s%s\n", style(STYLE_HEADING), format_count(chart->key_count).text,
                  chart->key_count == 1 ? "entry" : "entries", grouping, style(STYLE_PLAIN));
    for (const struct group *group = chart->largest; group < chart->largest + bars; group++) {
        output_format("%s%*s%s  %*s ", style(STYLE_LABEL), label_width, label_of(group).text,
                      style(STYLE_PLAIN), count_width, format_count(group->count).text);
        for (uint64_t drawn = 0; drawn * most < group->count * (uint64_t)room; drawn++)
            output_format("%s", mark);
        output_format("\n");
        others -= group->count;
    }
    if (others)
        output_format("and %s in %s more\n", format_count(others).text,
                      format_count(chart->group_count - bars).text);
}

bool map_groups(mmb_set *set)
{
    const mmb_key_rule rule = params_of(set).keys;
    struct chart chart = {0};

    if (!count_groups(set, rule, &chart))
        return false;
    if (!chart.key_count)
        return output_format("no members\n");
    draw_chart(&chart, rule == MMB_KEYS_DOMAIN ? "last label" : "first character");
    return true;
}
