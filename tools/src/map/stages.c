#include "map/stages.h"

#include "output/format.h"
#include "output/report.h"
#include "output/style.h"
#include "sets/stages.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

bool map_stages(mmb_set *set)
{
    struct stages stages;
    int room_width = 0;

    if (!read_stages(set, &stages))
        return false;
    if (!stages.count)
        return output_format("no stages until the first key\n");

    const mmb_stage *end = stages.items + stages.count;
    const int serial_width = (int)strlen(format_digits(end[-1].serial).text);
    for (const mmb_stage *stage = stages.items; stage < end; stage++)
        room_width = MAX(room_width, (int)strlen(format_count(stage->capacity).text));

    output_format("%s%zu stage%s, oldest first, and the keys that each has room for%s\n",
                  style(STYLE_HEADING), stages.count, stages.count == 1 ? "" : "s",
                  style(STYLE_PLAIN));
    for (const mmb_stage *stage = stages.items; stage < end; stage++) {
        output_format("%s%*" PRIu64 "%s ", style(STYLE_LABEL), serial_width, stage->serial,
                      style(STYLE_PLAIN));
        print_bar((double)stage->count / (double)MAX(stage->capacity, 1),
                  stage->expired ? STYLE_FAINT : STYLE_GOOD);
        output_format(" %*s  ", room_width, format_count(stage->capacity).text);
        print_stage_times(&stages, stage);
        output_format("\n");
    }
    return true;
}
