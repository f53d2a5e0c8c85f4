/* A trial's raw counts as JSON. Judging them is the library's job. */
#ifndef RESULT_H
#define RESULT_H

#include "trial.h"

/* The file appears whole or not at all. A NULL path means standard output. */
bool result_save(const struct trial *trial, const char *path);

#endif
