#include "table/reduce/stretches.h"

/* Every long run covers two consecutive multiples of this, so most rows are never looked at. */
#define PROBE_STEP (HSLAB_LONG_RUN / 2)

static void add_stretch(struct hslab_stretches *stretches, size_t begin, size_t end, bool mixed)
{
    if (begin == end)
        return;
    stretches->items[stretches->count++] =
        (struct hslab_group_stretch){.begin = begin, .n = end - begin, .mixed = mixed};
}

void hslab_stretches_find(struct hslab_stretches *stretches, const uint32_t *groups, size_t n)
{
    stretches->groups = groups;
    stretches->count = 0;

    size_t done = 0; /* the rows before this one are in stretches */
    for (size_t probe = 0; probe + PROBE_STEP < n; probe += PROBE_STEP) {
        const uint32_t group = groups[probe];
        if (probe < done || groups[probe + PROBE_STEP] != group)
            continue;

        size_t begin = probe;
        while (begin > done && groups[begin - 1] == group)
            begin--;
        size_t end = probe;
        while (end < n && groups[end] == group)
            end++;
        if (end - begin < HSLAB_LONG_RUN)
            continue;

        add_stretch(stretches, done, begin, true);
        add_stretch(stretches, begin, end, false);
        done = end;
    }
    add_stretch(stretches, done, n, true);
}

void hslab_stretches_single(struct hslab_stretches *stretches, const uint32_t *groups, size_t n)
{
    stretches->groups = groups;
    stretches->count = 0;
    add_stretch(stretches, 0, n, false);
}
