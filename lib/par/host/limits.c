#include "par/host/limits.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/names.h"
#include "base/number.h"

#define CONTROL_GROUPS "/sys/fs/cgroup"

/* The addresses that a thread takes: its stack, and malloc's arena for it. */
#define BYTES_PER_THREAD (128 * HSLAB_MIB)

/* Read up to count leading numbers of a file. Returns how many there are: none if it says "max". */
static size_t read_numbers(const char *directory, const char *name, size_t *numbers, size_t count)
{
    char text[2 * PATH_MAX];
    snprintf(text, sizeof text, "%s/%s", directory, name);
    FILE *file = fopen(text, "re");
    if (!file)
        return 0;

    size_t found = 0;
    while (found < count && fscanf(file, "%31s", text) == 1 &&
           hslab_parse_count(text, &numbers[found]))
        found++;
    fclose(file);
    return found;
}

/* Gives the limit that the directory of one control group sets, or SIZE_MAX. */
typedef size_t limit_reader(const char *directory);

static size_t memory_of_group(const char *directory)
{
    size_t bytes;
    if (read_numbers(directory, "memory.max", &bytes, 1) == 1 ||
        read_numbers(directory, "memory.limit_in_bytes", &bytes, 1) == 1)
        return bytes;
    return SIZE_MAX;
}

/* A group may run for so many microseconds, its quota, in each period. */
static size_t cores_of_group(const char *directory)
{
    enum { QUOTA, PERIOD };
    size_t times[2];
    size_t found = read_numbers(directory, "cpu.max", times, 2);
    if (found == 0 && read_numbers(directory, "cpu.cfs_quota_us", &times[QUOTA], 1) == 1)
        found = 1 + read_numbers(directory, "cpu.cfs_period_us", &times[PERIOD], 1);
    if (found < 2 || times[PERIOD] == 0)
        return SIZE_MAX;
    return hslab_ceil_div(times[QUOTA], times[PERIOD]);
}

/*
 * The least limit of a group and of those above it. That includes the root, where a container finds
 * its own group, whatever /proc calls it.
 */
static size_t least_limit_above(const char *root, const char *group, limit_reader *read_limit)
{
    char directory[PATH_MAX];
    snprintf(directory, sizeof directory, "%s%s", root, group);
    size_t limit = SIZE_MAX;
    while (strlen(directory) >= strlen(root)) {
        limit = hslab_min(limit, read_limit(directory));
        *strrchr(directory, '/') = '\0'; /* go up to the parent */
    }
    return limit;
}

static bool is_in_list(const char *name, char *list)
{
    while (list) {
        if (strcmp(strsep(&list, ","), name) == 0)
            return true;
    }
    return false;
}

/*
 * Each line of /proc/self/cgroup reads ID:CONTROLLERS:/GROUP. Version 2 of control groups names no
 * controllers and has one tree. Version 1 has a tree for each controller.
 */
static size_t control_group_limit(const char *controller, limit_reader *read_limit)
{
    FILE *groups = fopen("/proc/self/cgroup", "re");
    if (!groups)
        return SIZE_MAX;
    char version_1_root[64];
    snprintf(version_1_root, sizeof version_1_root, "%s/%s", CONTROL_GROUPS, controller);

    size_t limit = SIZE_MAX;
    char line[PATH_MAX / 2];
    while (fgets(line, sizeof line, groups)) {
        char *group = hslab_trim(line);
        strsep(&group, ":"); /* the ID */
        char *controllers = strsep(&group, ":");
        if (!group)
            continue;
        if (controllers[0] == '\0')
            limit = hslab_min(limit, least_limit_above(CONTROL_GROUPS, group, read_limit));
        else if (is_in_list(controller, controllers))
            limit = hslab_min(limit, least_limit_above(version_1_root, group, read_limit));
    }
    fclose(groups);
    return limit;
}

/* A limit in an environment variable, or SIZE_MAX. To Slurm, 0 means none. */
static size_t limit_in_variable(const char *name)
{
    const char *text = getenv(name);
    size_t limit;
    if (!text || !hslab_parse_count(text, &limit) || limit == 0)
        return SIZE_MAX;
    return limit;
}

/* A Slurm that has no control groups watches a job's memory, and kills it for using more. */
static size_t slurm_memory(void)
{
    const size_t by_cores = hslab_saturating_product(limit_in_variable("SLURM_MEM_PER_CPU"),
                                                     limit_in_variable("SLURM_CPUS_ON_NODE"));
    const size_t mebibytes = hslab_min(limit_in_variable("SLURM_MEM_PER_NODE"), by_cores);
    return hslab_saturating_product(mebibytes, HSLAB_MIB);
}

static size_t room_under(struct rlimit limit, size_t used_pages)
{
    if (limit.rlim_cur == RLIM_INFINITY)
        return SIZE_MAX;
    const size_t used = used_pages * (size_t)sysconf(_SC_PAGESIZE);
    return limit.rlim_cur > used ? limit.rlim_cur - used : 0;
}

/* The bytes that this process can still allocate under ulimit -v and ulimit -d. */
static size_t room_under_ulimit(void)
{
    enum { ADDRESSES = 0, DATA = 5, FIELDS }; /* of statm, which counts pages */
    size_t used[FIELDS] = {0};
    read_numbers("/proc/self", "statm", used, FIELDS);

    struct rlimit addresses, data;
    if (getrlimit(RLIMIT_AS, &addresses) != 0 || getrlimit(RLIMIT_DATA, &data) != 0)
        return SIZE_MAX;
    return hslab_min(room_under(addresses, used[ADDRESSES]), room_under(data, used[DATA]));
}

size_t hslab_default_memory(size_t ranks_on_node)
{
    size_t node = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    node = hslab_min(node, control_group_limit("memory", memory_of_group));
    node = hslab_min(node, slurm_memory());

    /* ulimit also counts memory that is reserved and never touched, so leave more to spare. */
    const size_t memory = hslab_min(node / 4 * 3 / ranks_on_node, room_under_ulimit() / 2);
    return hslab_max(memory, HSLAB_MIB);
}

size_t hslab_node_core_limit(void)
{
    return hslab_min(control_group_limit("cpu", cores_of_group),
                     limit_in_variable("SLURM_CPUS_ON_NODE"));
}

size_t hslab_thread_limit(void)
{
    return hslab_max(room_under_ulimit() / 2 / BYTES_PER_THREAD, 1);
}
