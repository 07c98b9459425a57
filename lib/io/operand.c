#include "io/operand.h"

#include <unistd.h>

enum hslab_status hslab_split_operand(struct hslab_pool *pool, const char *operand,
                                      const char **name, const char **path, struct hslab_error *err)
{
    *name = operand;
    *path = NULL;
    const char *colon = strstr(operand, ":/");
    while (colon && access(*name, F_OK) != 0) {
        *path = colon + 1;
        if (HSLAB_FORMAT(pool, *name, err, "%.*s", (int)(colon - operand), operand))
            return HSLAB_FAILED;
        colon = strstr(colon + 1, ":/");
    }
    return HSLAB_OK;
}
