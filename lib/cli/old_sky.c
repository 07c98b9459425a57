/* TRANSITIONAL: what cmd/gen.c should do for a sky. */
#include "format/healpix/map_write.h"
#include "format/healpix/multipoles.h"
#include "sky/generate.h"

enum hslab_status hslab_generate_sky(struct hslab_output *out,
                                     const struct hslab_sky_recipe *recipe, struct hslab_error *err)
{
    struct hslab_multipoles table;
    enum hslab_status status = hslab_map_check_output(out->name, err) ||
                               hslab_output_protect_file(out, recipe->spectrum, err);
    if (status == HSLAB_OK && recipe->spectrum)
        status = hslab_multipoles_read(out->pool, &table, recipe->spectrum, err);
    if (hslab_agree(out->world, status, err))
        return HSLAB_FAILED;

    const struct hslab_multipoles *spectra = recipe->spectrum ? &table : NULL;
    struct hslab_map *map;
    if (hslab_random_sky(out->pool, &map, out->world, spectra, recipe, err))
        return HSLAB_FAILED;
    const struct hslab_result result = hslab_map_result(map);
    return result.write(out, result.data, err);
}
