#include "kernel/device/pick.h"

#include "kernel/device/target.h"

typedef uint64_t __attribute__((may_alias)) any_8_bytes;
typedef uint32_t __attribute__((may_alias)) any_4_bytes;

/* Copy by the widest words that both addresses allow, since a GPU cannot load a misaligned one. */
static inline void copy_row(char *to, const char *from, size_t width)
{
    const uintptr_t misaligned = (uintptr_t)to | (uintptr_t)from | width;
    if (misaligned % 8 == 0) {
        for (size_t i = 0; i < width / 8; i++)
            ((any_8_bytes *)to)[i] = ((const any_8_bytes *)from)[i];
    } else if (misaligned % 4 == 0) {
        for (size_t i = 0; i < width / 4; i++)
            ((any_4_bytes *)to)[i] = ((const any_4_bytes *)from)[i];
    } else {
        for (size_t i = 0; i < width; i++)
            to[i] = from[i];
    }
}

static void move_rows(const struct hslab_picks *picks, char *packed, bool gathering)
{
    const size_t count = picks->count;
    const size_t width = picks->width;
    const size_t *indices = picks->indices;
    char *array = picks->array;
    char *const *arrays = picks->arrays;
    const uint32_t *which = picks->which;
    if (count == 0)
        return;

    HSLAB_DEVICE_LOOP(picks->device, packed, indices, array, arrays, which)
    for (size_t i = 0; i < count; i++) {
        char *row = (which ? arrays[which[i]] : array) + indices[i] * width;
        if (gathering)
            copy_row(packed + i * width, row, width);
        else
            copy_row(row, packed + i * width, width);
    }
}

void hslab_device_gather(void *packed, const struct hslab_picks *picks)
{
    move_rows(picks, packed, true);
}

void hslab_device_scatter(const struct hslab_picks *picks, const void *packed)
{
    move_rows(picks, (char *)packed, false);
}
