/* Who may use a new file: its owner, group, mode and POSIX ACL. Each call returns 0 or an errno. */
#ifndef MMB_STORE_ACCESS_H
#define MMB_STORE_ACCESS_H

#include <stdbool.h>
#include <sys/types.h>

/* As mmb_copy_access. Until then `fd` should be private, as it passes through other states. */
int mmb_access_copy(int fd, const char *model);

/* What a file is to the one that it is made from. */
typedef enum mmb_derivation {
    MMB_HOLDS_ITS_KEYS, /* It is closed to those who may not read the source. */
    MMB_IS_A_COPY,      /* Also, as with cp, only those who may write the source may write it. */
} mmb_derivation;

/* As mmb_limit_access. */
int mmb_access_limit(int fd, const char *source, mmb_derivation derivation);

/* What the sources of a set that has no file allow, for when it gets one. As zeros, it is no limit.
 */
typedef struct mmb_audience {
    bool is_limited;
    gid_t gid;
    mode_t group; /* Each of these two is three bits of rights. */
    mode_t others;
} mmb_audience;

/* Each leaves only what the source allows too. */
int mmb_audience_limit(mmb_audience *audience, const char *source, mmb_derivation derivation);
void mmb_audience_join(mmb_audience *audience, mmb_audience source);

/* As mmb_access_limit, for all of those sources. */
int mmb_access_limit_to_audience(int fd, mmb_audience audience);

#endif
