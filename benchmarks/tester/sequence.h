/* Tells new, reordered (RFC 4737) and duplicate frames apart in constant memory. */
#ifndef SEQUENCE_H
#define SEQUENCE_H

#include <stdint.h>

#define SEQUENCE_WINDOW (UINT64_C(1) << 22)

struct sequence_tracker {
	uint64_t expected; /* one more than the highest number seen */
	uint64_t seen[SEQUENCE_WINDOW / 64];
};

enum arrival {
	ARRIVAL_IN_ORDER,
	ARRIVAL_REORDERED,
	ARRIVAL_DUPLICATE,
	ARRIVAL_TOO_LATE, /* behind the window: it may or may not be a duplicate */
};

enum arrival sequence_track(struct sequence_tracker *tracker, uint64_t sequence);
/* The same for the next numbers that are expected, all at once. */
void sequence_advance(struct sequence_tracker *tracker, unsigned int count);

#endif
