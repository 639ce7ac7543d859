#include "core/cgroup.h"

#include "core/bytes.h"

#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define USUAL_MOUNT "/sys/fs/cgroup"

enum {
    LINE_SIZE = PATH_MAX,
    NAME_SIZE = 32,
};

/* A controller is in a version 1 hierarchy that names it, or else in the one of version 2. */
struct hierarchy {
    const char *controller;
    uint64_t (*limit_in)(const char *folder);
    bool is_v1;
    char group[LINE_SIZE];
    uint64_t limit;
};

/* Gives the start of a line that is too long, as an overlay's mount can be. */
static bool read_line(FILE *file, char line[LINE_SIZE])
{
    if (!fgets(line, LINE_SIZE, file))
        return false;
    char *end = line + strcspn(line, "\n");
    for (int skipped = (unsigned char)*end; skipped != '\n' && skipped != EOF;)
        skipped = fgetc(file);
    *end = '\0';
    return true;
}

/* Of the first line that starts with `label`. Both are 0 for "max" or "-1", which mean no limit. */
static void read_numbers(const char *folder, const char *name, const char *label,
                         uint64_t numbers[2])
{
    char text[LINE_SIZE + NAME_SIZE];
    numbers[0] = numbers[1] = 0;
    (void)snprintf(text, sizeof text, "%s/%s", folder, name);
    FILE *file = fopen(text, "re");
    if (!file)
        return;
    while (read_line(file, text)) {
        if (strncmp(text, label, strlen(label)) != 0)
            continue;
        char *next = text + strlen(label);
        for (int i = 0; i < 2 && *next != '-'; i++)
            numbers[i] = strtoull(next, &next, 10);
        break;
    }
    (void)fclose(file);
}

static uint64_t memory_limit_in(const char *folder)
{
    /* Past memory.high, a process is all but stopped. Version 1 also tells of the groups above
     * that a container cannot see. */
    static const char *const places[][2] = {{"memory.max", ""},
                                            {"memory.high", ""},
                                            {"memory.limit_in_bytes", ""},
                                            {"memory.stat", "hierarchical_memory_limit "}};
    uint64_t limit = UINT64_MAX;
    for (size_t i = 0; i < MMB_LENGTH(places); i++) {
        uint64_t bytes[2];
        read_numbers(folder, places[i][0], places[i][1], bytes);
        if (bytes[0] > 0)
            limit = mmb_min(limit, bytes[0]);
    }
    return limit;
}

static uint64_t cpu_limit_in(const char *folder)
{
    uint64_t quota[2];
    read_numbers(folder, "cpu.max", "", quota);
    if (quota[0] == 0) {
        uint64_t period[2];
        read_numbers(folder, "cpu.cfs_quota_us", "", quota);
        read_numbers(folder, "cpu.cfs_period_us", "", period);
        quota[1] = period[0];
    }
    return quota[0] > 0 && quota[1] > 0 ? (quota[0] - 1) / quota[1] + 1 : UINT64_MAX;
}

static bool lists(const char *list, const char *word)
{
    for (size_t size; *list; list += size + (list[size] == ',')) {
        size = strcspn(list, ",");
        if (size == strlen(word) && strncmp(list, word, size) == 0)
            return true;
    }
    return false;
}

/* A line is ID:CONTROLLERS:GROUP, with no controllers for version 2. */
static void note_group(struct hierarchy *hierarchy, const char *controllers, const char *group)
{
    if (hierarchy->is_v1 || (*controllers && !lists(controllers, hierarchy->controller)))
        return;
    hierarchy->is_v1 = *controllers;
    (void)snprintf(hierarchy->group, sizeof hierarchy->group, "%s", group);
}

/* The kernel writes a blank or a backslash in a mount's path as three octal digits. */
static void unescape(char *path)
{
    char *out = path;
    for (const char *in = path; *in; in++) {
        const bool escaped = *in == '\\' && strspn(in + 1, "01234567") >= 3;
        *out++ = (char)(escaped ? (in[1] & 3) << 6 | (in[2] & 7) << 3 | (in[3] & 7) : *in);
        in += escaped ? 3 : 0;
    }
    *out = '\0';
}

/* A mount shows the part of its hierarchy from the group `root` down. */
static void read_mount(struct hierarchy *hierarchy, const char *root, const char *mount)
{
    const size_t hidden = strcmp(root, "/") == 0 ? 0 : strlen(root);
    if (strncmp(hierarchy->group, root, hidden) != 0)
        return;
    const char *rest = hierarchy->group + hidden;
    char folder[LINE_SIZE];
    /* A group outside the process's cgroup namespace starts with "/..". */
    if ((*rest && *rest != '/') || (strncmp(rest, "/..", 3) == 0 && strchr("/", rest[3])) ||
        snprintf(folder, sizeof folder, "%s%s", mount, rest) >= (int)sizeof folder)
        return;

    for (char *end = folder + strlen(folder); end; end = strrchr(folder + strlen(mount), '/')) {
        *end = '\0';
        hierarchy->limit = mmb_min(hierarchy->limit, hierarchy->limit_in(folder));
    }
}

/* A line is ID PARENT DEVICE ROOT MOUNT ... - TYPE SOURCE OPTIONS. */
static void note_mount(struct hierarchy *hierarchies, size_t count, char *line)
{
    char *tail = strstr(line, " - cgroup");
    if (!tail)
        return;
    const bool is_v1 = tail[strlen(" - cgroup")] != '2';
    const char *options = strrchr(tail, ' ') + 1;
    char *fields[5];
    for (size_t i = 0; i < MMB_LENGTH(fields); i++)
        fields[i] = strsep(&line, " ");
    if (!line)
        return;
    unescape(fields[3]);
    unescape(fields[4]);
    for (struct hierarchy *each = hierarchies; each < hierarchies + count; each++)
        if (each->group[0] && each->is_v1 == is_v1 && (!is_v1 || lists(options, each->controller)))
            read_mount(each, fields[3], fields[4]);
}

static mmb_cgroup_limits read_limits(void)
{
    struct hierarchy both[] = {
        {.controller = "memory", .limit_in = memory_limit_in, .limit = UINT64_MAX},
        {.controller = "cpu", .limit_in = cpu_limit_in, .limit = UINT64_MAX}};
    char line[LINE_SIZE];

    /* With no /proc, a container's own group is still at the top of the usual mount. */
    FILE *file = fopen("/proc/self/cgroup", "re");
    if (!file)
        return (mmb_cgroup_limits){
            mmb_min(memory_limit_in(USUAL_MOUNT), memory_limit_in(USUAL_MOUNT "/memory")),
            mmb_min(cpu_limit_in(USUAL_MOUNT), cpu_limit_in(USUAL_MOUNT "/cpu"))};
    while (read_line(file, line)) {
        char *group = line;
        (void)strsep(&group, ":");
        const char *controllers = strsep(&group, ":");
        for (size_t i = 0; group && i < MMB_LENGTH(both); i++)
            note_group(&both[i], controllers, group);
    }
    (void)fclose(file);

    file = fopen("/proc/self/mountinfo", "re");
    while (file && read_line(file, line))
        note_mount(both, MMB_LENGTH(both), line);
    if (file)
        (void)fclose(file);
    return (mmb_cgroup_limits){both[0].limit, both[1].limit};
}

/* No mutex, which a fork could leave locked: threads that race each store a right answer. */
mmb_cgroup_limits mmb_limits_of_cgroup(void)
{
    static _Atomic uint64_t memory;
    static _Atomic uint64_t cpus;
    static _Atomic int64_t expiry;

    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    if (now.tv_sec >= expiry) {
        const mmb_cgroup_limits limits = read_limits();
        memory = limits.memory;
        cpus = limits.cpus;
        expiry = now.tv_sec + 2;
    }
    return (mmb_cgroup_limits){memory, cpus};
}
