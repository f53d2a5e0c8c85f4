#include "histogram.h"

#include <inttypes.h>

static uint64_t
lowest_value(unsigned int index)
{
	unsigned int octave = index >> HISTOGRAM_OCTAVE_BITS;
	unsigned int shift = octave ? octave - 1 : 0;

	return (uint64_t)(index - (shift << HISTOGRAM_OCTAVE_BITS)) << shift;
}

void
histogram_write(const struct histogram *histogram, FILE *out)
{
	const char *separator = "";

	if (histogram->count == 0) {
		fputs("null", out);
		return;
	}
	fprintf(out, "{\"count\":%" PRIu64 ",\"min_ns\":%" PRIu64 ",\"mean_ns\":%.3Lf,\"max_ns\":%" PRIu64
		",\"buckets\":[", histogram->count, histogram->min,
		(long double)histogram->sum / histogram->count, histogram->max);
	for (unsigned int i = 0; i < HISTOGRAM_BUCKETS; i++) {
		if (histogram->buckets[i] == 0)
			continue;
		fprintf(out, "%s[%" PRIu64 ",%" PRIu64 "]", separator, lowest_value(i),
			histogram->buckets[i]);
		separator = ",";
	}
	fputs("]}", out);
}
