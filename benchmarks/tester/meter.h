/* Counts one stream's arrivals into tallies, and carries over from each to the next. Zeroed, it is ready. */
#ifndef METER_H
#define METER_H

#include "sequence.h"
#include "tally.h"

#define IPDV_WINDOW 1024 /* a frame that is overtaken by more has no IPDV */

/* Frames with consecutive numbers that left together and arrived together. */
struct arrivals {
	struct timed_frame first;
	unsigned int count;
	uint8_t ttl;
	bool remarked;
};

struct meter {
	bool has_previous;
	uint64_t previous_delay_ns;
	uint64_t rtp_jitter; /* RFC 3550, with RTP_FRACTION_BITS */
	struct {
		uint64_t number; /* the sequence + 1, so that 0 is none */
		int64_t delay_ns;
	} recent[IPDV_WINDOW];
	struct sequence_tracker tracker;
};

void meter_add(struct meter *meter, struct tally *tally, const struct arrivals *arrivals);
/* For a frame whose own interval has been closed, and has counted it as lost unless it had come before. */
void meter_add_late(struct meter *meter, struct tally *tally, uint64_t sequence);

#endif
