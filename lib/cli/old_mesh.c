/* TRANSITIONAL: the old entry points, for callers that have not been switched yet. */
#include "format/native/mesh_write.h"
#include "mesh/generate.h"
#include "mesh/label/regions.h"

static enum hslab_status save(struct hslab_output *out, struct hslab_mesh *mesh,
                              struct hslab_error *err)
{
    return hslab_mesh_result(mesh).write(out, mesh, err);
}

enum hslab_status hslab_generate_array(struct hslab_output *out, const char *shape_text,
                                       const struct hslab_view *view, uint64_t seed,
                                       struct hslab_error *err)
{
    const struct hslab_generate_mesh_params params = {
        .name = out->name, .shape = shape_text, .view = view, .seed = seed};
    struct hslab_mesh *mesh;
    return hslab_generate_noise(out->pool, &mesh, out->world, &params, err) || save(out, mesh, err);
}

enum hslab_status hslab_generate_amr(struct hslab_output *out, const char *shape_text,
                                     const struct hslab_view *view, size_t levels,
                                     struct hslab_error *err)
{
    const struct hslab_generate_mesh_params params = {
        .name = out->name, .shape = shape_text, .view = view, .levels = levels};
    struct hslab_mesh *mesh;
    return hslab_generate_nested(out->pool, &mesh, out->world, &params, err) ||
           save(out, mesh, err);
}

enum hslab_status hslab_label_regions(struct hslab_output *out, struct hslab_mesh *mesh,
                                      const struct hslab_region_params *params, size_t memory,
                                      struct hslab_error *err)
{
    struct hslab_mesh *result;
    return hslab_find_regions(out->pool, &result, out->world, mesh, params, memory, err) ||
           save(out, result, err);
}
