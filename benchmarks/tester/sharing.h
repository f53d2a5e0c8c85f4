/* For threads that share a core. The tester and the DPDK router both use this file. */
#ifndef SHARING_H
#define SHARING_H

#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define SHORT_SLICE_NS 100000
#define NAP_NS 10000

/*
 * Since Linux 6.12 a task may choose its time slice; earlier kernels ignore it.
 * With the default, a thread that has a frame to move can wait out another's
 * whole slice, over a millisecond. Policy and priority stay as they are.
 */
static inline void
ask_for_short_slices(void)
{
	/* The first version of struct sched_attr, which Debian 12's libc does not declare. */
	const struct {
		uint32_t size, policy;
		uint64_t flags;
		int32_t nice;
		uint32_t priority;
		uint64_t runtime_ns, deadline_ns, period_ns;
	} wish = {
		.size = sizeof(wish),
		.policy = SCHED_OTHER,
		.nice = getpriority(PRIO_PROCESS, 0),
		.runtime_ns = SHORT_SLICE_NS,
	};

	if (syscall(SYS_sched_setattr, 0, &wish, 0) != 0)
		perror("keeping the default time slice");
}

/* By default a sleep may last 50 us longer than it was asked to, which a waiting frame would pay for. */
static inline void
share_the_core(void)
{
	ask_for_short_slices();
	if (prctl(PR_SET_TIMERSLACK, 1UL) != 0)
		perror("keeping the default timer slack");
}

/*
 * For a poller that found nothing. A loop on sched_yield would stay runnable: it takes its full share of the core
 * from all other work, and then waits behind that work with a frame in its queue. A signal may cut the nap short.
 */
static inline void
nap(void)
{
	(void)nanosleep(&(struct timespec){ .tv_nsec = NAP_NS }, NULL);
}

#endif
