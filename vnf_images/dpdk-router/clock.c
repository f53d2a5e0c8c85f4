/*
 * The timer's frequency. Where the CPU does not tell it, DPDK measures it once, and takes any stall between its reading
 * of the clock and its reading of the timer for time that the timer did not count. A shaper would then run fast.
 */
#include <time.h>

#include <rte_cycles.h>

#include "router.h"

#define TRIES 16
#define SPAN_US 20000

struct reading {
	uint64_t cycles;
	double seconds;
};

/* Of several tries, the one that was held up least. */
static struct reading
read_both(void)
{
	struct reading best = { 0 };
	uint64_t shortest = UINT64_MAX;

	for (int try = 0; try < TRIES; try++) {
		struct timespec now;
		const uint64_t before = rte_get_timer_cycles();

		(void)clock_gettime(CLOCK_MONOTONIC_RAW, &now);

		const uint64_t took = rte_get_timer_cycles() - before;

		if (took < shortest) {
			shortest = took;
			best = (struct reading){ before + took / 2, now.tv_sec + now.tv_nsec / 1e9 };
		}
	}
	return best;
}

uint64_t
clock_measure_hz(void)
{
	const struct reading first = read_both();

	rte_delay_us_sleep(SPAN_US);

	const struct reading last = read_both();

	return (last.cycles - first.cycles) / (last.seconds - first.seconds);
}
