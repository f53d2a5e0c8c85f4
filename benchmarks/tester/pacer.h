/* Send slots, evenly spaced, at random or as a capture had them: first the warm-up's, then the measured ones. */
#ifndef PACER_H
#define PACER_H

#include <stdbool.h>
#include <stdint.h>

/*
 * After a stall, only the slots of the last few periods or microseconds are made up, whichever is
 * longer. Catching up fully would show a perfect rate and blame the burst on the device.
 */
#define PACER_LATE_PERIODS 8
#define PACER_LATE_NS 20000

#define POISSON_CYCLE_MAX 65536

struct pacing {
	double pps;
	/* When each frame of a cycle is due, from 0 and rising. The cycle lasts count / pps. */
	const int64_t *offsets_ns; /* NULL for even spacing */
	uint32_t count;
};

struct pacer {
	struct pacing pacing;
	double period_ns;
	double slots_per_ns;
	int64_t start_ns;
	int64_t late_ns;
	uint64_t first_measured;
	uint64_t end;
	uint64_t next;
};

struct slots {
	uint64_t first;
	unsigned int count;
	bool warmup;
	uint64_t skipped; /* just before these, and measured ones only */
};

/* Fills the offsets. A cycle is as long as the trial where they hold that, so the trial keeps its rate exactly. */
struct pacing pacing_poisson(double pps, int64_t duration_ns, uint32_t seed, int64_t offsets_ns[POISSON_CYCLE_MAX]);

void pacer_init(struct pacer *pacer, struct pacing pacing, int64_t start_ns, int64_t warmup_ns,
		int64_t duration_ns);

/* Uses up the slots that are due, as far as there is room. */
struct slots pacer_take(struct pacer *pacer, int64_t now_ns, unsigned int room);

int64_t pacer_slot_ns(const struct pacer *pacer, uint64_t slot);

/* Of the next slot; INT64_MAX after the last slot. */
int64_t pacer_due_ns(const struct pacer *pacer);

#endif
