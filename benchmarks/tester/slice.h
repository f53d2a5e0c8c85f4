/* For threads that share a core. The tester and the DPDK router both use this file. */
#ifndef SLICE_H
#define SLICE_H

#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SHORT_SLICE_NS 100000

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

#endif
