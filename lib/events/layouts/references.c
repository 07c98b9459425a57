#include "events/layouts/references.h"

#define OFFSET_OF(member) offsetof(struct hslab_reference_record, member)

hid_t hslab_reference_row_type(void)
{
    const hid_t type = H5Tcreate(H5T_COMPOUND, sizeof(struct hslab_reference_record));
    H5Tinsert(type, "run", OFFSET_OF(extent.key.parts[0]), H5T_NATIVE_INT64);
    H5Tinsert(type, "subrun", OFFSET_OF(extent.key.parts[1]), H5T_NATIVE_INT64);
    H5Tinsert(type, "event", OFFSET_OF(extent.key.parts[2]), H5T_NATIVE_INT64);
    H5Tinsert(type, "ref", OFFSET_OF(reference), H5T_STD_REF_DSETREG);
    return type;
}

hid_t hslab_reference_attribute_type(bool with_reference)
{
    const hid_t type = H5Tcreate(H5T_COMPOUND, sizeof(struct hslab_reference_record));
    H5Tinsert(type, "begin", OFFSET_OF(extent.rows.begin), H5T_NATIVE_INT64);
    H5Tinsert(type, "end", OFFSET_OF(extent.rows.end), H5T_NATIVE_INT64);
    if (with_reference)
        H5Tinsert(type, "ref", OFFSET_OF(reference), H5T_STD_REF_DSETREG);
    return type;
}
