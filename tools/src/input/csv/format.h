/* What csv_format keeps between blocks. */
#ifndef TOOLS_INPUT_CSV_FORMAT_H
#define TOOLS_INPUT_CSV_FORMAT_H

#include "input/csv/header.h"

struct csv_state {
    bool seeking_header;
    struct header_search search;
    struct csv_layout layout;
};

#endif
