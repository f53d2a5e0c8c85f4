/* What one stream's arrivals add up to. A zeroed meter is ready for use. */
#ifndef METER_H
#define METER_H

#include "histogram.h"
#include "sequence.h"

struct meter {
	uint64_t received; /* distinct frames */
	uint64_t duplicates;
	uint64_t reordered;
	uint64_t too_late;
	uint64_t negative_delays; /* counted, never clamped into a histogram */
	uint64_t previous_delay_ns;
	struct histogram latency;
	struct histogram jitter; /* RFC 4689 */
	struct sequence_tracker tracker;
};

void meter_add(struct meter *meter, uint64_t sequence, int64_t delay_ns);

/* Writes JSON members, without the braces around them. */
void meter_write(const struct meter *meter, FILE *out);

#endif
