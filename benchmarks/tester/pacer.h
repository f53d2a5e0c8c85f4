/* Evenly spaced send slots: first the warm-up's, then the measured ones. */
#ifndef PACER_H
#define PACER_H

#include <stdbool.h>
#include <stdint.h>

/*
 * After a stall at most this many slots are made up; older ones are skipped.
 * Catching up fully would show a perfect rate and blame the burst on the device.
 */
#define PACER_BURST 8

struct pacer {
	int64_t start_ns;
	double period_ns;
	uint64_t first_measured;
	uint64_t end;
	uint64_t next;
	uint64_t skipped; /* measured slots only */
};

enum slot { SLOT_NONE, SLOT_WARMUP, SLOT_MEASURED };

void pacer_init(struct pacer *pacer, double pps, int64_t start_ns, int64_t warmup_ns,
		int64_t duration_ns);

/* Uses up one slot, if one is due. */
enum slot pacer_take(struct pacer *pacer, int64_t now_ns);

static inline bool
pacer_done(const struct pacer *pacer)
{
	return pacer->next >= pacer->end;
}

static inline int64_t
pacer_due_ns(const struct pacer *pacer)
{
	return pacer->start_ns + (int64_t)((double)pacer->next * pacer->period_ns);
}

#endif
