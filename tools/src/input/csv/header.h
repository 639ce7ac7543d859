/* Finding a CSV input's header: the first row that has the column's name for a cell, and does not
 * look like data under some other header. */
#ifndef TOOLS_INPUT_CSV_HEADER_H
#define TOOLS_INPUT_CSV_HEADER_H

#include "input/csv/records.h"
#include "input/syntax.h"

#define MOST_TITLE_ROWS 200
#define COLUMN_LIST_SIZE 600

struct header_search {
    const char *name;
    struct csv_dialect dialect; /* As the command line gives it, or else a sep= line. */
    bool comments;

    uint64_t line; /* Of the next record. */
    size_t rows;
    bool has_text; /* Some row was not empty. */
    /* The most filled cells in a row since the last empty one, under each delimiter. */
    size_t widest_above[sizeof CSV_DELIMITERS - 1];

    /* For the message if there is no header: the widest row until the rows below it show a table.
     */
    size_t widest;
    size_t listed_delimiter;
    bool in_table;
    char columns[COLUMN_LIST_SIZE];
    uint64_t doubtful_line; /* The first that has the name, but looks like data. */

    char failure[2 * COLUMN_LIST_SIZE];
};

enum header_verdict {
    HEADER_LATER,
    HEADER_FOUND,
    HEADER_FAILED,
};

void header_search_start(struct header_search *search, const char *name,
                         const struct syntax *syntax);

/* Takes the input's records in turn, until one is the header and fills *layout. */
enum header_verdict header_search_offer(struct header_search *search, const char *record,
                                        size_t size, struct csv_layout *layout);

/* For an input that ended first. False, with the failure set, unless it was empty. */
bool header_search_end(struct header_search *search);

/* What two headers have in common exactly if records under one suit the other: the delimiter and
 * the names, less their quotes and ASCII case. The caller frees it. NULL if out of memory. */
char *header_signature(mmb_key body, struct csv_dialect dialect);

#endif
