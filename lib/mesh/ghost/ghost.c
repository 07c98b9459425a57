#include "mesh/ghost/ghost.h"

#include "base/number.h"
#include "format/native/mesh_write.h"
#include "mesh/rows.h"
#include "par/collective.h"

enum hslab_status hslab_parse_boundary(struct hslab_ghost_params *params, const char *text,
                                       struct hslab_error *err)
{
    static const char *const names[] = {"periodic", "edge", "reflect", "extrapolate"};
    params->boundary =
        (enum hslab_boundary)(HSLAB_PERIODIC + HSLAB_INDEX_OF(text, names, HSLAB_LENGTH(names)));
    if (params->boundary == HSLAB_VALUE && !hslab_parse_real(text, &params->value))
        return hslab_misuse(
            err, "--boundary needs periodic, edge, reflect, extrapolate or a number, not '%s'",
            text);
    return HSLAB_OK;
}

static enum hslab_status fill(void *halo, size_t field, size_t block, void *out,
                              struct hslab_error *err)
{
    return hslab_fill_block(halo, field, block, out, err);
}

enum hslab_status hslab_ghost(struct hslab_output *out, struct hslab_mesh *mesh,
                              const struct hslab_ghost_params *params, size_t memory,
                              struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_ghost_filler halo = {.pool = &local, .mesh = mesh, .params = *params};
    if (params->width > HSLAB_MAX_GHOST_WIDTH)
        return hslab_misuse(err, "--width can be at most %zu", HSLAB_MAX_GHOST_WIDTH);
    if (hslab_agree(out->world,
                    (params->width && hslab_mesh_need_whole(mesh, "ghosts need", err)) ||
                        hslab_mesh_choose(mesh, err),
                    err))
        return HSLAB_FAILED;
    hslab_mesh_allow_cache(mesh, memory / 2);
    return hslab_write_blocks(out, mesh,
                              &(struct hslab_block_source){fill, &halo, params->width,
                                                           params->boundary == HSLAB_PERIODIC},
                              err);
}
