/* Checks, in a later boot, the files that a power loss could leave. */
#ifndef FAULTS_REBOOT_H
#define FAULTS_REBOOT_H

#include "recording.h"

/* After one power loss, and after a second in the session that recovers from the first. */
extern unsigned long files_checked[2];

/* For a control: the boot id stays as it was. */
extern bool reboots_go_unnoticed;

/* Checks and discards the crashes, and leaves no hook set. */
void reboot_into_crashes(struct recording *recording, mmb_kind kind);

#endif
