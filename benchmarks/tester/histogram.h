/*
 * A distribution of nanoseconds in constant memory: exact count, minimum, mean
 * and maximum, and buckets at most 1/128 wide. The buckets are those of an
 * HdrHistogram with two significant digits, so they convert without loss.
 */
#ifndef HISTOGRAM_H
#define HISTOGRAM_H

#include <stdint.h>
#include <stdio.h>

#define HISTOGRAM_OCTAVE_BITS 7
#define HISTOGRAM_VALUE_BITS 42 /* 73 minutes */
#define HISTOGRAM_BUCKETS ((HISTOGRAM_VALUE_BITS - HISTOGRAM_OCTAVE_BITS + 1) << HISTOGRAM_OCTAVE_BITS)

struct histogram {
	uint64_t count;
	uint64_t min;
	uint64_t max;
	unsigned __int128 sum;
	uint64_t buckets[HISTOGRAM_BUCKETS];
};

/* The value came this many times, and at least once. */
static inline void
histogram_add(struct histogram *histogram, uint64_t value, uint64_t times)
{
	uint64_t at_least_one_octave = value | 1u << HISTOGRAM_OCTAVE_BITS;
	unsigned int shift = 63 - __builtin_clzll(at_least_one_octave) - HISTOGRAM_OCTAVE_BITS;
	uint64_t index = ((uint64_t)shift << HISTOGRAM_OCTAVE_BITS) + (value >> shift);

	histogram->buckets[index < HISTOGRAM_BUCKETS ? index : HISTOGRAM_BUCKETS - 1] += times;
	if (histogram->count == 0 || value < histogram->min)
		histogram->min = value;
	if (value > histogram->max)
		histogram->max = value;
	histogram->count += times;
	histogram->sum += (unsigned __int128)value * times;
}

/* Writes a JSON object, or null when empty. Buckets are [lowest value, count]. */
void histogram_write(const struct histogram *histogram, FILE *out);

#endif
