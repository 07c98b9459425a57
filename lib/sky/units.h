/* The units of thermodynamic temperature in which maps and spectra of the CMB are given. */
#pragma once

/* The kelvins in a unit such as uK_CMB or "mK, thermodynamic", or 0 for any other unit. */
double hslab_kelvins_in(const char *unit);

/* The kelvins in the first such unit that a text has squared, as in "TT [muK^2]", or else 0. */
double hslab_kelvins_in_square(const char *text);
