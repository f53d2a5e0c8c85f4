#include "waiter.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/timerfd.h>
#include <unistd.h>

#define SECOND (1000 * MILLISECOND)
#define LONGEST_SLEEP_NS (2 * MILLISECOND) /* keeps our ARP replies prompt */
#define SHORTEST_SLEEP_NS 10000 /* waking up takes about this long */
#define NAP_NS (2 * SHORTEST_SLEEP_NS)

int64_t
read_clock_ns(clockid_t clock)
{
	struct timespec now;

	if (clock_gettime(clock, &now) != 0)
		abort();
	return now.tv_sec * SECOND + now.tv_nsec;
}

bool
waiter_open(struct waiter *waiter, enum waiting waiting)
{
	*waiter = (struct waiter){
		.longest_ns = waiting == WAIT_NAPPING ? NAP_NS : LONGEST_SLEEP_NS,
		.timer = waiting == WAIT_SPINNING ? -1 : timerfd_create(CLOCK_MONOTONIC, 0),
	};
	if (waiting == WAIT_SPINNING || waiter->timer >= 0)
		return true;
	perror("vcpe-tester: cannot create a timer");
	return false;
}

void
waiter_close(struct waiter *waiter)
{
	if (waiter->timer >= 0)
		close(waiter->timer);
}

void
waiter_arm(struct waiter *waiter, int64_t now_ns, int64_t deadline_ns)
{
	int64_t wake_ns = deadline_ns < now_ns + waiter->longest_ns ? deadline_ns : now_ns + waiter->longest_ns;
	const struct itimerspec wake = { .it_value = { wake_ns / SECOND, wake_ns % SECOND } };

	waiter->armed = waiter->timer >= 0 && wake_ns - now_ns >= SHORTEST_SLEEP_NS &&
			timerfd_settime(waiter->timer, TFD_TIMER_ABSTIME, &wake, NULL) == 0;
}

void
waiter_wait(struct waiter *waiter)
{
	uint64_t expirations;

	if (waiter->armed && read(waiter->timer, &expirations, sizeof(expirations)) < 0)
		perror("vcpe-tester: timer");
	waiter->armed = false;
}
