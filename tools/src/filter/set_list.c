#include "filter/set_list.h"

#include "output/message.h"
#include "output/stdout.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char suffix[] = ".mmb";

/* The length of a file's name without the suffix, if it has that and more. */
static size_t stem_length(const char *name)
{
    const char *dot = strrchr(name, '.');
    return dot && dot > name && strcmp(dot, suffix) == 0 ? (size_t)(dot - name) : strlen(name);
}

static bool is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool set_list_add_file(struct set_list *list, const char *path)
{
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    struct stat status;

    if (!check_set_not_output(path))
        return false;
    if (stat(path, &status) != 0)
        status = (struct stat){0};

    struct listed_set *sets = reallocarray(list->sets, list->count + 1, sizeof *sets);
    if (!sets)
        return complain("out of memory");
    list->sets = sets;
    struct listed_set *set = &sets[list->count];
    *set = (struct listed_set){strdup(path), strndup(name, stem_length(name)), list->count,
                               status.st_dev, status.st_ino};
    list->count++;
    if (!set->path || !set->name)
        return complain("out of memory");

    for (const struct listed_set *other = sets; set->inode && other < set; other++) {
        if (other->device != set->device || other->inode != set->inode)
            continue;
        set->first_link = other->first_link;
        if (strcmp(other->name, set->name) == 0) {
            free(set->path);
            free(set->name);
            list->count--;
            break;
        }
    }
    return true;
}

static int is_named_as_set(const struct dirent *entry)
{
    return entry->d_name[0] != '.' && entry->d_name[stem_length(entry->d_name)];
}

static int compare_names(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*a)->d_name, (*b)->d_name);
}

static bool add_entry(struct set_list *list, const char *folder, const char *name, size_t *files)
{
    const char *slash = folder[strlen(folder) - 1] == '/' ? "" : "/";
    char *path;

    if (asprintf(&path, "%s%s%s", folder, slash, name) < 0)
        return complain("out of memory");
    bool is_file = !is_folder(path);
    bool added = !is_file || set_list_add_file(list, path);
    *files += is_file;
    free(path);
    return added;
}

static bool add_folder(struct set_list *list, const char *folder)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, is_named_as_set, compare_names);
    size_t files = 0;
    bool added = true;

    if (count < 0)
        return complain("%s: %s", folder, strerror(errno));
    for (int i = 0; i < count; i++) {
        added = added && add_entry(list, folder, entries[i]->d_name, &files);
        free(entries[i]);
    }
    free(entries);
    return added && (files || complain("%s: is a folder with no %s files", folder, suffix));
}

bool set_list_add_paths(struct set_list *list, struct words paths)
{
    /* Before any message about a folder, which would damage a set that is standard error. */
    for (size_t i = 0; i < paths.count; i++)
        if (!check_set_not_output(paths.items[i]))
            return false;
    for (size_t i = 0; i < paths.count; i++)
        if (!(is_folder(paths.items[i]) ? add_folder : set_list_add_file)(list, paths.items[i]))
            return false;
    return true;
}

bool set_list_check_names(const struct set_list *list)
{
    for (const struct listed_set *set = list->sets; set < list->sets + list->count; set++) {
        if (strpbrk(set->name, ",\t\n"))
            return complain("%s: --which cannot print a name with a comma, tab or newline; give a "
                            "link of another name instead",
                            set->path);
        for (const struct listed_set *other = list->sets; other < set; other++)
            if (strcmp(other->name, set->name) == 0)
                return complain("%s and %s: --which would call both '%s'; give a link of another "
                                "name instead of one",
                                other->path, set->path, set->name);
    }
    return true;
}

bool set_list_repeats(const struct set_list *list, size_t index)
{
    const struct listed_set *set = &list->sets[index];
    struct stat own;
    struct stat first;

    return set->first_link != index && stat(set->path, &own) == 0 &&
           stat(list->sets[set->first_link].path, &first) == 0 && own.st_dev == first.st_dev &&
           own.st_ino == first.st_ino;
}

void set_list_free(struct set_list *list)
{
    for (size_t i = 0; i < list->count; i++) {
        free(list->sets[i].path);
        free(list->sets[i].name);
    }
    free(list->sets);
}
