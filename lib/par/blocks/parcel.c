#include "par/blocks/parcel.h"

#define ALIGNMENT 8

struct header {
    size_t source, destination;
    size_t count;      /* of values in the array */
    size_t kind, size; /* their type */
    size_t name_bytes; /* with the NUL and the padding; 0 if the array has no name */
};

static size_t padded_name_bytes(const struct hslab_array *array)
{
    if (!array->name)
        return 0;
    return hslab_round_up(strlen(array->name) + 1, ALIGNMENT);
}

static size_t message_bytes(size_t name_bytes, size_t data_bytes)
{
    return sizeof(struct header) + name_bytes + hslab_round_up(data_bytes, ALIGNMENT);
}

size_t hslab_parcel_size_of(const struct hslab_array *array)
{
    return message_bytes(padded_name_bytes(array), array->count * array->type.size);
}

void hslab_parcel_append(struct hslab_span *parcel, const struct hslab_message *message)
{
    const struct hslab_array *array = &message->array;
    const size_t data_bytes = array->count * array->type.size;
    struct header *header = (struct header *)((char *)parcel->data + parcel->bytes);
    *header = (struct header){
        .source = message->source,
        .destination = message->destination,
        .count = array->count,
        .kind = array->type.kind,
        .size = array->type.size,
        .name_bytes = padded_name_bytes(array),
    };

    char *name = (char *)(header + 1);
    if (array->name)
        memcpy(name, array->name, strlen(array->name) + 1);
    if (array->count > 0)
        memcpy(name + header->name_bytes, array->data, data_bytes);
    parcel->bytes += message_bytes(header->name_bytes, data_bytes);
}

struct hslab_message hslab_parcel_next(struct hslab_span parcel, size_t *offset)
{
    struct header *header = (struct header *)((char *)parcel.data + *offset);
    *offset += message_bytes(header->name_bytes, header->count * header->size);

    char *name = (char *)(header + 1);
    const struct hslab_array array = {
        .data = name + header->name_bytes,
        .count = header->count,
        .type = HSLAB_TYPE((enum hslab_class)header->kind, header->size),
        .name = header->name_bytes > 0 ? name : NULL,
    };
    return (struct hslab_message){
        .source = header->source,
        .destination = header->destination,
        .array = array,
    };
}
