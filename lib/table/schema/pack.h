/*
 * The description of a table as bytes, for other ranks; see par/pack.h. Equal descriptions give
 * equal bytes, whichever file they are of. The strings of an unpacked description lie among those
 * bytes, which have to last as long as it does.
 */
#pragma once

#include "par/pack.h"
#include "table/table.h"

/*
 * All but a table's name, rows, facts and reader. Its columns must have no expressions. file is the
 * one that the table is in, and that its origins refer to once it is unpacked.
 */
void hslab_pack_schema(struct hslab_packer *packer, const struct hslab_table *table,
                       const struct hslab_file *file);
HSLAB_NODISCARD enum hslab_status hslab_unpack_schema(struct hslab_unpacker *unpacker,
                                                      struct hslab_table *table,
                                                      struct hslab_file *file,
                                                      struct hslab_error *err);

void hslab_pack_attributes(struct hslab_packer *packer, struct hslab_attributes attributes);
struct hslab_attributes hslab_unpack_attributes(struct hslab_unpacker *unpacker);

void hslab_pack_facts(struct hslab_packer *packer, const struct hslab_facts *facts);
HSLAB_NODISCARD enum hslab_status hslab_unpack_facts(struct hslab_pool *pool,
                                                     struct hslab_unpacker *unpacker,
                                                     struct hslab_facts *facts,
                                                     struct hslab_error *err);
