/* Nobody gains access through a file that the library makes. The kernel is the judge: the test
 * takes on each of several identities, which needs root, and asks what it may do. */
#include "support.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <mmbits/foreign.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

SCRATCH_SUITE(access);

#define ACCESS_ACL "system.posix_acl_access"
#define DEFAULT_ACL "system.posix_acl_default"

enum {
    OWNER = 4001,
    BUILDER,
    NAMED_USER,
    OTHER_USER,

    FIRST_GROUP = 5000,
    GROUPS = 3,
    NO_GROUP = FIRST_GROUP + GROUPS,
    MEMBERSHIPS = 1 << GROUPS,

    ROUNDS = 300,
};

/* `membership` has a bit for each group. */
static void become(uid_t user, gid_t group, unsigned membership)
{
    gid_t groups[GROUPS];
    size_t count = 0;
    for (unsigned i = 0; i < GROUPS; i++)
        if (membership >> i & 1)
            groups[count++] = FIRST_GROUP + i;
    if (seteuid(0) != 0 || setgroups(count, groups) != 0 || setegid(group) != 0 ||
        seteuid(user) != 0)
        cr_assert_fail("cannot become user %u", user);
}

static void become_root(void)
{
    become(0, 0, 0);
}

static void need_root_and_acls(void)
{
    if (geteuid() != 0)
        cr_skip_test("needs root");
    if (getxattr(".", ACCESS_ACL, NULL, 0) < 0 && errno == EOPNOTSUPP)
        cr_skip_test("this file system has no ACLs");
    cr_assert_eq(chmod(".", 0777), 0);
}

/* A bit for each user but the owners, in each choice of groups. An owner can always use chmod. */
static uint32_t who_may(const char *path, int right)
{
    uint32_t allowed = 0;
    for (unsigned i = 0; i < 2 * MEMBERSHIPS; i++) {
        become(i < MEMBERSHIPS ? NAMED_USER : OTHER_USER, NO_GROUP, i % MEMBERSHIPS);
        allowed |= (uint32_t)(faccessat(AT_FDCWD, path, right, AT_EACCESS) == 0) << i;
    }
    become_root();
    return allowed;
}

static gid_t random_group(uint64_t *seed)
{
    return FIRST_GROUP + (gid_t)(next_random(seed) % GROUPS);
}

/* Half of the time there is none. Few ACLs are possible, so that two are often alike. */
static void set_random_acl(const char *path, const char *name, uint64_t *seed)
{
    const uint64_t bits = next_random(seed);
    const uint16_t named = bits & 2 ? ACL_READ | ACL_WRITE : 0;
    const struct {
        struct posix_acl_xattr_header header;
        struct posix_acl_xattr_entry entries[6];
    } acl = {{POSIX_ACL_XATTR_VERSION},
             {{ACL_USER_OBJ, ACL_READ | ACL_WRITE, 0},
              {ACL_USER, named, NAMED_USER},
              {ACL_GROUP_OBJ, bits & 4 ? ACL_READ : 0, 0},
              {ACL_GROUP, bits & 8 ? ACL_READ : 0, FIRST_GROUP},
              {ACL_MASK, (uint16_t)(bits >> 8 & 6), 0},
              {ACL_OTHER, (uint16_t)(bits >> 16 & 6), 0}}};
    if (bits & 1)
        cr_assert_eq(setxattr(path, name, &acl, sizeof acl, 0), 0);
    else
        cr_assert(removexattr(path, name) == 0 || errno == ENODATA);
}

static void shuffle_file(const char *path, uid_t owner, uint64_t *seed)
{
    cr_assert_eq(chown(path, owner, random_group(seed)), 0);
    cr_assert_eq(chmod(path, 0600 | (next_random(seed) & 066)), 0);
    set_random_acl(path, ACCESS_ACL, seed);
}

static void shuffle_folder(uint64_t *seed)
{
    cr_assert_eq(chown(".", 0, random_group(seed)), 0);
    cr_assert_eq(chmod(".", 0777 | (next_random(seed) & S_ISGID)), 0);
    set_random_acl(".", DEFAULT_ACL, seed);
    umask(next_random(seed) & 026);
}

static void become_random_builder(uint64_t *seed)
{
    const gid_t group = random_group(seed);
    become(BUILDER, group, (unsigned)(next_random(seed) % MEMBERSHIPS));
}

static struct stat status_of(const char *path)
{
    struct stat status;
    cr_assert_eq(stat(path, &status), 0);
    return status;
}

static mmb_status rebuild(void)
{
    return try_build("set", bitmap_params(0, 64), 0, "1");
}

Test(access, a_rebuild_keeps_everyones_rights_or_if_the_group_is_lost_adds_none)
{
    need_root_and_acls();
    ASSERT_OK(rebuild());
    uint64_t seed = 1;
    unsigned kept = 0;
    unsigned lost = 0;
    for (unsigned round = 0; round < ROUNDS; round++) {
        shuffle_folder(&seed);
        shuffle_file("set", round % 2 ? OWNER : BUILDER, &seed);
        const struct stat old = status_of("set");
        const uint32_t readers = who_may("set", R_OK);
        const uint32_t writers = who_may("set", W_OK);

        const bool as_root = round % 5 == 0;
        if (!as_root)
            become_random_builder(&seed);
        const bool may_read = faccessat(AT_FDCWD, "set", R_OK, AT_EACCESS) == 0;
        const bool is_member = as_root || getegid() == old.st_gid || group_member(old.st_gid);
        const mmb_status status = rebuild();
        become_root();
        ASSERT_STATUS(status, may_read ? MMB_OK : MMB_ERR_SYSTEM);

        cr_assert(!as_root || status_of("set").st_uid == old.st_uid, "round %u", round);
        if (is_member) {
            kept++;
            cr_assert_eq(status_of("set").st_gid, old.st_gid, "round %u", round);
            cr_assert_eq(who_may("set", R_OK), readers, "round %u", round);
            cr_assert_eq(who_may("set", W_OK), writers, "round %u", round);
        } else {
            lost += status_of("set").st_gid != old.st_gid;
            cr_assert_eq(who_may("set", R_OK) & ~readers, 0, "round %u", round);
            cr_assert_eq(who_may("set", W_OK) & ~writers, 0, "round %u", round);
        }
    }
    cr_expect(kept > ROUNDS / 10 && lost > ROUNDS / 10, "%u kept, %u lost", kept, lost);
}

Test(access, a_builder_outside_the_group_leaves_what_both_classes_had)
{
    static const mode_t modes[][2] = {{0640, 0600}, {0664, 0644}, {0604, 0600}, {0666, 0666}};
    need_root_and_acls();
    ASSERT_OK(rebuild());
    for (size_t i = 0; i < COUNT_OF(modes); i++) {
        cr_assert(chown("set", BUILDER, FIRST_GROUP) == 0 && chmod("set", modes[i][0]) == 0);
        become(BUILDER, NO_GROUP, 0);
        const mmb_status status = rebuild();
        become_root();
        ASSERT_OK(status);
        cr_expect_eq(status_of("set").st_mode, S_IFREG | modes[i][1]);
    }
}

static mmb_status build_from_source(void)
{
    mmb_builder *builder = start_build("new", bitmap_params(0, 64), NULL);
    const mmb_status status = mmb_build_add_source(builder, "set", &last_error);
    if (status == MMB_OK)
        return mmb_build_finish(builder, &last_error);
    mmb_build_cancel(builder);
    return status;
}

Test(access, a_new_file_is_no_wider_than_its_source_nor_than_any_new_file)
{
    need_root_and_acls();
    ASSERT_OK(rebuild());
    uint64_t seed = 2;
    unsigned shared = 0;
    for (unsigned round = 0; round < ROUNDS; round++) {
        shuffle_folder(&seed);
        shuffle_file("set", BUILDER, &seed);

        const bool is_copy = round % 2;
        become_random_builder(&seed);
        const int plain = creat("plain", 0666);
        const mmb_status status =
            is_copy ? mmb_export_roaring("new", "set", NULL, &last_error) : build_from_source();
        become_root();
        ASSERT_OK(status);
        cr_assert_eq(close(plain), 0);

        const uint32_t readers = who_may("new", R_OK);
        const uint32_t writers = who_may("new", W_OK);
        cr_assert_eq(readers & ~who_may("set", R_OK), 0, "round %u", round);
        cr_assert_eq(writers & ~who_may("set", is_copy ? W_OK : R_OK), 0, "round %u", round);
        cr_assert_eq(status_of("new").st_mode & ~status_of("plain").st_mode, 0, "round %u", round);
        shared += readers != 0;
        cr_assert(unlink("new") == 0 && unlink("plain") == 0);
    }
    cr_expect_gt(shared, ROUNDS / 10);
}

Test(access, a_missing_source_is_an_error)
{
    ASSERT_STATUS(build_from_source(), MMB_ERR_SYSTEM);
    cr_expect_eq(last_error.system_error, ENOENT);
    cr_expect_eq(count_entries("."), 0);
}

/* Whoever opened a draft could read it later, whatever its mode had become. */
Test(access, a_draft_and_its_spill_are_private)
{
    const size_t count = 4 << 20;
    int64_t *values = random_ints(3, count);
    mmb_build_options options = MMB_BUILD_OPTIONS_INIT;
    options.memory = MMB_MIN_MEMORY;
    umask(0);
    const int first = open(".", O_PATH | O_CLOEXEC);
    mmb_builder *builder = start_build("set", bloom_params(MMB_KEYS_INT, 0, 0), &options);
    ASSERT_OK(mmb_build_add_ints(builder, values, count, &last_error));

    unsigned private_files = 0;
    for (int fd = first; fd < first + 64; fd++) {
        struct stat file;
        if (fstat(fd, &file) != 0 || !S_ISREG(file.st_mode) || file.st_nlink > 0)
            continue;
        const bool is_private = (file.st_mode & ALLPERMS) == 0600;
        cr_expect(is_private || file.st_size == 0);
        private_files += is_private;
    }
    cr_expect_geq(private_files, 2);
    mmb_build_cancel(builder);
    close(first);
    free(values);
}
