/*
 * Waiting for a deadline in two steps. Setting a timer takes microseconds,
 * most of all in a virtual machine. Done before a send and not after it, that
 * time cannot hold the frame up on a core that the tester shares.
 */
#ifndef WAITER_H
#define WAITER_H

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#define MILLISECOND INT64_C(1000000)

/* Napping is for a back end whose arrival time is the time of the poll. */
enum waiting { WAIT_SLEEPING, WAIT_NAPPING, WAIT_SPINNING };

struct waiter {
	int64_t longest_ns; /* of one sleep */
	int timer; /* negative for a waiter that never sleeps */
	bool armed;
};

int64_t read_clock_ns(clockid_t clock);

static inline int64_t
monotonic_ns(void)
{
	return read_clock_ns(CLOCK_MONOTONIC);
}

bool waiter_open(struct waiter *waiter, enum waiting waiting);
void waiter_close(struct waiter *waiter);
void waiter_arm(struct waiter *waiter, int64_t now_ns, int64_t deadline_ns);
/* May return before the deadline: every caller looks at the clock again. */
void waiter_wait(struct waiter *waiter);

#endif
