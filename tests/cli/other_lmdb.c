/* Preloaded, it stands in for another liblmdb: one whose version is $OTHER_LMDB, and which refuses
 * the files of 0.9 as LMDB 1.0 does. */
#include <lmdb.h>
#include <stdlib.h>

char *mdb_version(int *major, int *minor, int *patch)
{
    char *rest = getenv("OTHER_LMDB");
    if (!rest)
        abort();
    *major = (int)strtol(rest, &rest, 10);
    *minor = (int)strtol(rest + 1, &rest, 10);
    *patch = (int)strtol(rest + 1, &rest, 10);
    return rest;
}

int mdb_env_open(MDB_env *env, const char *path, unsigned flags, mdb_mode_t mode)
{
    (void)env;
    (void)path;
    (void)flags;
    (void)mode;
    return MDB_INVALID;
}
