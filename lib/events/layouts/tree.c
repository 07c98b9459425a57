#include "events/layouts/tree.h"

#include <inttypes.h>

#include "events/layouts/layout.h"

const char *hslab_tree_path(struct hslab_pool *pool, const struct hslab_event_key *key,
                            const char *product, struct hslab_error *err)
{
    static const char *const level_names[HSLAB_KEY_PARTS] = {"run", "subrun", "event"};
    const size_t level = hslab_key_level(key);
    const char *group = level == 0 ? "/file" : "";
    for (size_t k = 0; k < level; k++) {
        if (HSLAB_FORMAT(pool, group, err, "%s/%s_%" PRId64, group, level_names[k], key->parts[k]))
            return NULL;
    }

    const char *escaped = hslab_h5_escape(pool, product, err);
    if (!escaped)
        return NULL;
    return hslab_format(pool, err, "%s/%.*s/%s", group, hslab_module_length(product), product,
                        escaped);
}
