/* Messages, one after another, as the bytes that travel between ranks. */
#pragma once

#include "par/collective.h"

/* Followed by the name and then the data, each padded to 8 bytes. */
struct hslab_envelope {
    size_t source, destination, count, kind, size, name_bytes;
};

static inline size_t hslab_wrapped_size(const struct hslab_array *array)
{
    return sizeof(struct hslab_envelope) +
           (array->name ? hslab_round_up(strlen(array->name) + 1, 8) : 0) +
           hslab_round_up(array->count * array->type.size, 8);
}

/* Append to a parcel that has the room, and is zeroed. */
static inline void hslab_wrap(struct hslab_span *parcel, const struct hslab_message *message)
{
    const struct hslab_array *a = &message->array;
    const size_t length = a->name ? strlen(a->name) + 1 : 0;
    struct hslab_envelope *e = (struct hslab_envelope *)((char *)parcel->data + parcel->bytes);
    *e = (struct hslab_envelope){message->source, message->destination, a->count,
                                 a->type.kind,    a->type.size,         hslab_round_up(length, 8)};
    if (length)
        memcpy(e + 1, a->name, length);
    if (a->count)
        memcpy((char *)(e + 1) + e->name_bytes, a->data, a->count * a->type.size);
    parcel->bytes += hslab_wrapped_size(a);
}

/* The message at *offset, which then moves on to the next. */
static inline struct hslab_message hslab_unwrap(struct hslab_span parcel, size_t *offset)
{
    struct hslab_envelope *e = (struct hslab_envelope *)((char *)parcel.data + *offset);
    char *name = (char *)(e + 1);
    *offset += sizeof *e + e->name_bytes + hslab_round_up(e->count * e->size, 8);
    return (struct hslab_message){e->source,
                                  e->destination,
                                  {name + e->name_bytes,
                                   e->count,
                                   {(enum hslab_class)e->kind, e->size},
                                   e->name_bytes ? name : NULL}};
}
