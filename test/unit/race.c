/* Two threads write one number with no lock. ThreadSanitizer has to notice. */
#include <stdatomic.h>

#include "par/threads.h"

static size_t last_item;
static atomic_size_t turn;

/*
 * The threads take turns, since ThreadSanitizer can miss two writes at the very same moment.
 * Relaxed atomics do not order anything else, so it is still a race.
 */
static enum hslab_status write_item(void *context, size_t item, size_t thread,
                                    struct hslab_error *err)
{
    (void)context;
    (void)thread;
    (void)err;
    while (atomic_load_explicit(&turn, memory_order_relaxed) < item)
        continue;
    last_item = item;
    atomic_fetch_add_explicit(&turn, 1, memory_order_relaxed);

    /* Keep one thread from taking both items. */
    while (atomic_load_explicit(&turn, memory_order_relaxed) < 2)
        continue;
    return HSLAB_OK;
}

int main(void)
{
    struct hslab_error err;
    if (hslab_parallel_for(2, 2, write_item, NULL, &err))
        return 1;
    return last_item == 1 ? 0 : 1;
}
