/*
 * Each frame's delay from the time that it was due. A frame has no room for that time, so it is
 * found from the frame's number and from the slots that were missed before it.
 */
#ifndef SCHEDULE_H
#define SCHEDULE_H

#include "histogram.h"
#include "pacer.h"

#define SCHEDULE_SHIFTS 4096 /* a frame that is older than all of them is taken for less late than it was */

/* From this frame on, a frame's slot is its number plus `ahead`. */
struct shift {
	uint64_t sequence;
	uint64_t ahead;
};

struct schedule {
	const struct pacer *pacer;
	uint64_t slots_per_step;
	uint64_t newest;
	struct shift shifts[SCHEDULE_SHIFTS];
};

void schedule_init(struct schedule *schedule, const struct pacer *pacer);

/* This frame leaves in this slot, and those that leave with it in the next ones. */
void schedule_note(struct schedule *schedule, uint64_t sequence, uint64_t slot);

/*
 * Adds the delays of frames that arrived together. A missed slot waits for the next frame that was
 * sent, or a stall that stops the tester too would not show.
 */
void schedule_time(const struct schedule *schedule, uint64_t sequence, uint64_t count, int64_t arrived_ns,
		   struct histogram *delays);

#endif
