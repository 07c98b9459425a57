#include "cli/memory.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "base/names.h"
#include "base/number.h"

#define VERSION_2_ROOT "/sys/fs/cgroup"
#define VERSION_1_ROOT "/sys/fs/cgroup/memory"

/* The number in a control group's file, or SIZE_MAX if it has none, as when it says "max". */
static size_t read_limit(const char *root, const char *group, const char *name)
{
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s%s/%s", root, group, name);
    FILE *file = fopen(path, "re");
    if (!file)
        return SIZE_MAX;

    char text[32] = "";
    size_t limit;
    const bool has_number =
        fgets(text, sizeof text, file) && hslab_parse_count(hslab_trim(text), &limit);
    fclose(file);
    return has_number ? limit : SIZE_MAX;
}

/*
 * The least limit of the group in a line of /proc/self/cgroup, which reads ID:CONTROLLERS:/GROUP,
 * and of the groups above it. The line is cut up.
 */
static size_t limit_of_line(char *line)
{
    const bool is_version_1 = strstr(line, ":memory:") != NULL;
    char *group = strchr(hslab_trim(line), '/');
    if (!group)
        return SIZE_MAX;

    size_t limit = SIZE_MAX;
    while (group[0] != '\0') {
        limit = hslab_min(limit, read_limit(VERSION_2_ROOT, group, "memory.max"));
        if (is_version_1)
            limit = hslab_min(limit, read_limit(VERSION_1_ROOT, group, "memory.limit_in_bytes"));
        *strrchr(group, '/') = '\0'; /* go up to the parent */
    }
    return limit;
}

/* Slurm and containers limit a job through its control group, or through one above it. */
static size_t control_group_limit(void)
{
    FILE *groups = fopen("/proc/self/cgroup", "re");
    if (!groups)
        return SIZE_MAX;
    size_t limit = read_limit(VERSION_2_ROOT, "", "memory.max");
    char line[PATH_MAX];
    while (fgets(line, sizeof line, groups))
        limit = hslab_min(limit, limit_of_line(line));
    fclose(groups);
    return limit;
}

size_t hslab_default_memory(size_t ranks_on_node)
{
    const size_t installed = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    const size_t allowed = hslab_min(installed, control_group_limit());
    return allowed / 4 * 3 / ranks_on_node;
}
