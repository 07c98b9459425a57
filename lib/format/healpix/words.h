/*
 * What the name of a column says. Case does not count, and whatever is not a letter only parts
 * words. A list has alternatives in upper case, with | between them.
 */
#pragma once

#include <stdbool.h>

/* Whether one of a name's words is in a list: Q_STOKES and map-q2 both have Q. */
bool hslab_name_has_word(const char *name, const char *list);

/* Whether a name's letters, all together, are in a list: b_l is BL. */
bool hslab_name_spells(const char *name, const char *list);

/* The same with the letters of a prefix or a suffix, from another list, around them. */
bool hslab_name_spells_with(const char *name, const char *list, const char *affixes);

/* Whether a name is that of something that goes with the signal, such as its error or its hits. */
bool hslab_name_is_auxiliary(const char *name);
