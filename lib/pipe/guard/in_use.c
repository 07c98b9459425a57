#include "pipe/guard/in_use.h"

#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/statfs.h>
#include <time.h>
#include <unistd.h>

#include "io/stamp.h"
#include "par/shared_file.h"

/* Their difference allows for the clocks of two nodes, and for a slow server. */
#define LEASE_SECONDS 300
#define RENEWAL_SECONDS 60

/* The numbers that statfs() gives for file systems whose locks may not reach other nodes. */
static const uint32_t cluster_file_systems[] = {
    0x00006969, /* NFS */
    0x0bd00bd0, /* Lustre */
    0x19830326, /* BeeGFS */
    0xff534d42, /* CIFS */
    0xfe534d42, /* SMB2 */
};

struct mark {
    int descriptor;
    bool leased; /* the thread is running */
    pthread_t thread;
    sem_t ended; /* posted to end the thread */
};

/* The lock is on a byte that no file has, so it is in the way only of a lock on the whole file. */
static struct flock lock_of_type(short type)
{
    return (struct flock){
        .l_type = type,
        .l_whence = SEEK_SET,
        .l_start = HSLAB_BEYOND_ANY_FILE,
        .l_len = 1,
    };
}

static bool is_on_cluster(int descriptor)
{
    struct statfs info;
    if (fstatfs(descriptor, &info) != 0)
        return false;
    for (size_t i = 0; i < HSLAB_LENGTH(cluster_file_systems); i++)
        if ((uint32_t)info.f_type == cluster_file_systems[i])
            return true;
    return false;
}

/* The time of last change stays, since stamps depend on it. */
static void set_lease(int descriptor, time_t seconds)
{
    const struct timespec times[] = {{.tv_sec = time(NULL) + seconds}, {.tv_nsec = UTIME_OMIT}};
    futimens(descriptor, times);
}

static void *renew_lease(void *object)
{
    struct mark *mark = object;
    for (;;) {
        const struct timespec due = {.tv_sec = time(NULL) + RENEWAL_SECONDS};
        if (sem_timedwait(&mark->ended, &due) == 0)
            return NULL;
        set_lease(mark->descriptor, LEASE_SECONDS);
    }
}

static void start_lease(struct mark *mark)
{
    if (sem_init(&mark->ended, 0, 0) != 0)
        return;

    /* The thread inherits this mask. It must not take a signal that the job is holding back. */
    sigset_t all_signals;
    sigset_t old_mask;
    sigfillset(&all_signals);
    pthread_sigmask(SIG_BLOCK, &all_signals, &old_mask);
    mark->leased = pthread_create(&mark->thread, NULL, renew_lease, mark) == 0;
    pthread_sigmask(SIG_SETMASK, &old_mask, NULL);

    if (mark->leased)
        set_lease(mark->descriptor, LEASE_SECONDS);
}

static void release_mark(void *object)
{
    struct mark *mark = object;
    if (mark->leased) {
        sem_post(&mark->ended);
        pthread_join(mark->thread, NULL);
        sem_destroy(&mark->ended);
        set_lease(mark->descriptor, 0);
    }
    close(mark->descriptor);
}

enum hslab_status hslab_mark_in_use(struct hslab_pool *pool, const char *path,
                                    struct hslab_error *err)
{
    struct mark *mark;
    if (HSLAB_NEW(pool, mark, 1, err))
        return HSLAB_FAILED;
    mark->descriptor = hslab_open_for_reading(path);
    if (mark->descriptor < 0)
        return HSLAB_OK;

    /* Unlike an ordinary lock, this sort outlasts the closing of the file's other descriptors. */
    struct flock lock = lock_of_type(F_RDLCK);
    const bool locked = fcntl(mark->descriptor, F_OFD_SETLK, &lock) == 0;
    if (!locked || is_on_cluster(mark->descriptor))
        start_lease(mark);
    return hslab_defer(pool, release_mark, mark, err);
}

bool hslab_is_in_use(const char *path)
{
    const int descriptor = hslab_open_for_reading(path);
    if (descriptor < 0)
        return false;
    struct flock lock = lock_of_type(F_WRLCK);
    const bool locked = fcntl(descriptor, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;

    /* A lease is never about to end while its job runs, so a clock that is a little off is none. */
    struct stat info;
    const bool leased =
        fstat(descriptor, &info) == 0 && info.st_atim.tv_sec > time(NULL) + RENEWAL_SECONDS;
    close(descriptor);
    return locked || leased;
}
