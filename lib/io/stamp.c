#include "io/stamp.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

/* The clock that files are stamped by moves in ticks, so it can be this many nanoseconds behind. */
#define LONGEST_TICK 20000000L

/* The stamps of one call of hslab_stamps_expect(), in order of name. */
struct expectation {
    struct hslab_stamps stamps;
    struct expectation *older;
};

/*
 * The list is process-wide because the readers that open further files do so by name alone. An
 * expectation leaves it when its pool is released, so it is empty between jobs.
 */
static struct expectation *newest;

struct hslab_stamp hslab_stamp_of(const struct stat *info)
{
    return (struct hslab_stamp){
        .exists = true,
        .size = (uint64_t)info->st_size,
        .inode = info->st_ino,
        .seconds = info->st_mtim.tv_sec,
        .nanoseconds = info->st_mtim.tv_nsec,
    };
}

/* Opening the directory of a file makes an NFS client forget which names were missing from it. */
static void refresh_directory(const char *name)
{
    char directory[PATH_MAX];
    const char *slash = strrchr(name, '/');
    const int length = slash ? (int)(slash - name) + 1 : 0;
    snprintf(directory, sizeof directory, "%.*s.", length, name);
    const int descriptor = open(directory, O_RDONLY | O_CLOEXEC | O_DIRECTORY);
    if (descriptor >= 0)
        close(descriptor);
}

int hslab_open_for_reading(const char *name)
{
    const int flags = O_RDONLY | O_CLOEXEC | O_NONBLOCK;
    const int descriptor = open(name, flags);
    if (descriptor >= 0 || errno != ENOENT)
        return descriptor;
    refresh_directory(name);
    return open(name, flags);
}

struct hslab_stamp hslab_stamp_file(const char *name)
{
    struct hslab_stamp stamp = {0};
    const int descriptor = hslab_open_for_reading(name);
    if (descriptor < 0)
        return stamp;

    struct stat info;
    if (fstat(descriptor, &info) == 0)
        stamp = hslab_stamp_of(&info);
    const int cause = errno;
    close(descriptor);
    errno = cause;
    return stamp;
}

void hslab_stamp_settle(const struct hslab_stamp *stamp)
{
    struct timespec now;
    if (stamp->nanoseconds != 0 || clock_gettime(CLOCK_REALTIME, &now) != 0)
        return;
    if (now.tv_sec < stamp->seconds)
        return; /* the clocks disagree, and waiting would not help */
    const struct timespec end = {.tv_sec = stamp->seconds + 1, .tv_nsec = LONGEST_TICK};
    if (now.tv_sec <= end.tv_sec)
        clock_nanosleep(CLOCK_REALTIME, TIMER_ABSTIME, &end, NULL);
}

static bool stamps_match(const struct hslab_stamp *earlier, const struct hslab_stamp *now)
{
    if (earlier->exists != now->exists || earlier->size != now->size)
        return false;
    if (earlier->seconds != now->seconds || earlier->nanoseconds != now->nanoseconds)
        return false;
    return earlier->inode == now->inode || earlier->stamper == HSLAB_ANY_NODE;
}

enum hslab_status hslab_stamp_check(const char *name, const struct hslab_stamp *earlier,
                                    const struct hslab_stamp *now, struct hslab_error *err)
{
    if (stamps_match(earlier, now))
        return HSLAB_OK;
    if (earlier->stamper == HSLAB_THIS_RANK)
        return hslab_fail(err, "%s: changed while it was being read", name);
    return hslab_fail(err, "%s: changed while it was being read, or is not the same on every rank",
                      name);
}

enum hslab_status hslab_stamps_add(struct hslab_pool *pool, struct hslab_stamps *stamps,
                                   const char *name, struct hslab_stamp stamp,
                                   struct hslab_error *err)
{
    if (HSLAB_GROW(pool, stamps->items, stamps->count, err))
        return HSLAB_FAILED;
    stamps->items[stamps->count++] = (struct hslab_stamped_name){.name = name, .stamp = stamp};
    return HSLAB_OK;
}

static int compare_names(const void *first, const void *second)
{
    const struct hslab_stamped_name *a = first;
    const struct hslab_stamped_name *b = second;
    return strcmp(a->name, b->name);
}

static void withdraw(void *object)
{
    struct expectation **link = &newest;
    while (*link != object)
        link = &(*link)->older;
    *link = (*link)->older;
}

enum hslab_status hslab_stamps_expect(struct hslab_pool *pool, const struct hslab_stamps *stamps,
                                      struct hslab_error *err)
{
    if (stamps->count == 0)
        return HSLAB_OK;
    struct expectation *expectation;
    struct hslab_stamped_name *sorted;
    if (HSLAB_NEW(pool, expectation, 1, err) || HSLAB_NEW(pool, sorted, stamps->count, err))
        return HSLAB_FAILED;
    memcpy(sorted, stamps->items, stamps->count * sizeof *sorted);
    qsort(sorted, stamps->count, sizeof *sorted, compare_names);

    expectation->stamps = (struct hslab_stamps){.items = sorted, .count = stamps->count};
    expectation->older = newest;
    newest = expectation;
    return hslab_defer(pool, withdraw, expectation, err);
}

const struct hslab_stamp *hslab_expected_stamp(const char *name)
{
    const struct hslab_stamped_name wanted = {.name = name};
    for (const struct expectation *each = newest; each; each = each->older) {
        const struct hslab_stamped_name *found =
            bsearch(&wanted, each->stamps.items, each->stamps.count, sizeof wanted, compare_names);
        if (found)
            return &found->stamp;
    }
    return NULL;
}
