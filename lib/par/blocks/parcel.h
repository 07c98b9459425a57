/*
 * A parcel is a series of messages as the bytes that travel between ranks. Each message is a
 * header, then the name of its array, then the array's data. Every part is padded to 8 bytes.
 */
#pragma once

#include "par/collective.h"

/* The bytes that a message with this array takes in a parcel. */
size_t hslab_parcel_size_of(const struct hslab_array *array);

/* Append a message, and add its size to parcel->bytes. The memory must be there, and zeroed. */
void hslab_parcel_append(struct hslab_span *parcel, const struct hslab_message *message);

/* The message at *offset, which then moves on to the next. Its array points into the parcel. */
struct hslab_message hslab_parcel_next(struct hslab_span parcel, size_t *offset);
