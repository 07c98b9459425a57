#include "cli/memory.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "base/names.h"
#include "base/number.h"

/* The count in a file, or SIZE_MAX if it has none, as when it says "max". */
static size_t read_limit(const char *root, const char *group, const char *name)
{
    char path[2 * PATH_MAX], text[32] = "";
    size_t limit;
    snprintf(path, sizeof path, "%s%s/%s", root, group, name);
    FILE *file = fopen(path, "re");
    if (!file)
        return SIZE_MAX;
    const bool counted =
        fgets(text, sizeof text, file) && hslab_parse_count(hslab_trim(text), &limit);
    fclose(file);
    return counted ? limit : SIZE_MAX;
}

/* Slurm and containers limit a job through a control group, or through one above it. */
static size_t control_group_limit(void)
{
    char line[PATH_MAX];
    size_t limit = SIZE_MAX;
    FILE *groups = fopen("/proc/self/cgroup", "re");
    if (!groups)
        return limit;
    while (fgets(line, sizeof line, groups)) {
        char *group = strchr(hslab_trim(line), '/');
        for (char *slash = group; slash; slash = strrchr(group, '/')) {
            limit = hslab_min(limit, read_limit("/sys/fs/cgroup", group, "memory.max"));
            if (strstr(line, ":memory:"))
                limit = hslab_min(
                    limit, read_limit("/sys/fs/cgroup/memory", group, "memory.limit_in_bytes"));
            *strrchr(group, '/') = 0;
        }
    }
    fclose(groups);
    return hslab_min(limit, read_limit("/sys/fs/cgroup", "", "memory.max"));
}

size_t hslab_default_memory(size_t ranks_on_node)
{
    const size_t node = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    return hslab_min(node, control_group_limit()) / 4 * 3 / ranks_on_node;
}
