#include "meter.h"

#include <inttypes.h>

void
meter_add(struct meter *meter, uint64_t sequence, int64_t delay_ns)
{
	switch (sequence_track(&meter->tracker, sequence)) {
	case ARRIVAL_DUPLICATE:
		meter->duplicates++;
		return;
	case ARRIVAL_TOO_LATE:
		meter->too_late++;
		return;
	case ARRIVAL_REORDERED:
		meter->reordered++;
		break;
	case ARRIVAL_IN_ORDER:
		break;
	}
	meter->received++;
	if (delay_ns < 0) {
		meter->negative_delays++;
		return;
	}

	uint64_t delay = (uint64_t)delay_ns, previous = meter->previous_delay_ns;

	if (meter->latency.count > 0)
		histogram_add(&meter->jitter, delay > previous ? delay - previous : previous - delay);
	histogram_add(&meter->latency, delay);
	meter->previous_delay_ns = delay;
}

void
meter_write(const struct meter *meter, FILE *out)
{
	fprintf(out, "\"received\":%" PRIu64 ",\"duplicates\":%" PRIu64 ",\"reordered\":%" PRIu64
		",\"too_late\":%" PRIu64 ",\"negative_delays\":%" PRIu64 ",\"latency\":",
		meter->received, meter->duplicates, meter->reordered, meter->too_late,
		meter->negative_delays);
	histogram_write(&meter->latency, out);
	fputs(",\"jitter\":", out);
	histogram_write(&meter->jitter, out);
}
