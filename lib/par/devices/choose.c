#include "par/devices/choose.h"

#include <limits.h>

#include "base/number.h"
#include "kernel/device/memory.h"

/* With more ranks than devices, neighbouring ranks share one. With none, this asks for number 0. */
static struct hslab_range share_of_node(const struct hslab_world *world)
{
    const size_t count = hslab_device_count();
    if (count >= world->node_size)
        return hslab_share(count, world->node_rank, world->node_size);
    const size_t number = world->node_rank * count / world->node_size;
    return (struct hslab_range){.begin = number, .end = number + 1};
}

enum hslab_status hslab_choose_devices(const struct hslab_world *world, const char *text,
                                       struct hslab_range *numbers, struct hslab_error *err)
{
    size_t number;
    if (strcmp(text, "auto") == 0)
        *numbers = share_of_node(world);
    else if (hslab_parse_count(text, &number) && number < INT_MAX)
        *numbers = (struct hslab_range){.begin = number, .end = number + 1};
    else
        return hslab_misuse(err, "--device needs auto or a device's number, not '%s'", text);

    enum hslab_status status = HSLAB_OK;
    for (number = numbers->begin; number < numbers->end && status == HSLAB_OK; number++)
        status = hslab_device_check(HSLAB_DEVICE(number), err);
    return hslab_agree(world, status, err);
}

enum hslab_status hslab_blocks_share_on(struct hslab_pool *pool, struct hslab_blocks *blocks,
                                        const struct hslab_world *world, size_t count,
                                        struct hslab_range numbers, struct hslab_error *err)
{
    size_t total;
    const struct hslab_range mine = hslab_rank_range(world, numbers.end - numbers.begin, &total);
    if (total == 0)
        return hslab_blocks_share(pool, blocks, world, count, err);

    HSLAB_SCOPED struct hslab_pool local = {0};
    hslab_device *devices;
    if (hslab_agree(world, HSLAB_NEW(&local, devices, count, err), err))
        return HSLAB_FAILED;
    size_t held = 0;
    for (size_t i = 0; i < mine.end - mine.begin; i++) {
        const struct hslab_range share = hslab_share(count, mine.begin + i, total);
        for (size_t block = share.begin; block < share.end; block++)
            devices[held++] = HSLAB_DEVICE(numbers.begin + i);
    }
    return hslab_blocks_create_on(pool, blocks, world, held, devices, err);
}
