/* Recognising a whole file of events. The tools that take one then call hslab_events_load(). */
#include "events/layouts/layout.h"
#include "format/format.h"

/* What a member of the root suggests. Any value but NO_SIGN ends HDF5's iteration. */
enum { NO_SIGN, SIGN_OF_EVENTS, SIGN_OF_OTHER_DATA };

static bool has_member(hid_t group, const char *name)
{
    return H5Lexists(group, name, H5P_DEFAULT) > 0;
}

static bool has_key_columns(hid_t group)
{
    if (has_member(group, "run") && has_member(group, "subrun"))
        return true;
    return has_member(group, "event_id");
}

/* HDF5's callback. context points to a bool, which is set if the member is a dataset of records. */
static herr_t examine_member(hid_t root, const char *name, const H5L_info_t *link, void *context)
{
    (void)link;
    HSLAB_H5 object = H5Oopen(root, name, H5P_DEFAULT);
    if (H5Iget_type(object) != H5I_DATASET)
        return has_key_columns(object) ? SIGN_OF_EVENTS : NO_SIGN;

    HSLAB_H5 type = H5Dget_type(object);
    if (H5Tget_class(type) != H5T_COMPOUND)
        return SIGN_OF_OTHER_DATA;
    bool *has_records = context;
    *has_records = true;
    return NO_SIGN;
}

static enum hslab_match recognise(const struct hslab_evidence *evidence)
{
    if (evidence->id < 0 || evidence->path)
        return HSLAB_NO_MATCH;
    if (hslab_layout_named(evidence->written) != HSLAB_NO_LAYOUT)
        return HSLAB_MATCH_WRITTEN;
    /* To a tool that reads only events, any tables may be events whose keys the user will name. */
    if (evidence->kinds == HSLAB_READS(HSLAB_EVENTS))
        return HSLAB_MATCH_LIKELY;

    /* Otherwise look for a group with key columns, or for tables of records and nothing else. */
    bool has_records = H5Aexists(evidence->id, "PYTABLES_FORMAT_VERSION") > 0;
    const herr_t sign =
        H5Literate(evidence->id, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, examine_member, &has_records);
    if (sign == SIGN_OF_EVENTS || (sign == NO_SIGN && has_records))
        return HSLAB_MATCH_LIKELY;
    return HSLAB_NO_MATCH;
}

const struct hslab_format hslab_events_format = {
    .name = "events",
    .kind = HSLAB_EVENTS,
    .recognise = recognise,
};
