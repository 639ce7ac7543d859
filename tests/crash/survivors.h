/* Children that keep SET_PATH open for writing while others die, and add batches when asked. */
#ifndef CRASH_SURVIVORS_H
#define CRASH_SURVIVORS_H

#include "support.h"

/* Returns once they have the file open. There may be none. */
void start_survivors(unsigned count, ledger *promises);

/* Asks each for that many more. Later children may ask too. */
void ask_survivors(unsigned batches);
void wait_for_survivors(void);

/* They close the file and exit, for the caller to wait for. */
void dismiss_survivors(void);

#endif
