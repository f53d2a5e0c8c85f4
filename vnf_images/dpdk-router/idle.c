/*
 * What the router does when no port has a frame. On a core that it shares it must sleep. A loop on sched_yield
 * stays runnable: it takes a full share of the core from all other work, and then waits behind that work.
 */
#include <errno.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <time.h>

#include <rte_cycles.h>
#include <rte_ethdev.h>
#include <rte_pause.h>

#include "router.h"
#include "slice.h"

#define LINGER_US 4
#define SHORTEST_NAP_NS 12000
#define LONGEST_NAP_NS 1000000
#define NAP_STEP_NS 200
#define DOZE_AFTER_MS 100
#define SHAPING_BLOCK_MS 1 /* well within a shaper's burst */
#define LONGEST_BLOCK_MS 10 /* for the timers, and for a signal that another thread took */

static bool
watch_ports(struct router *router)
{
	router->interrupts = epoll_create1(0);
	for (uint16_t id = 0; id < router->port_count; id++) {
		/* On the edge, which saves reading the descriptor. */
		struct epoll_event event = { .events = EPOLLIN | EPOLLET };

		if (epoll_ctl(router->interrupts, EPOLL_CTL_ADD, rte_eth_dev_rx_intr_ctl_q_get_fd(id, 0), &event) != 0) {
			fprintf(stderr, "port %u has no receive interrupt to block on: %s\n", id, strerror(errno));
			return false;
		}
	}
	return true;
}

bool
idle_init(struct router *router)
{
	if (router->idle == IDLE_SPIN)
		return true;
	ask_for_short_slices();
	/* By default a sleep may last 50 us longer than it was asked to. */
	if (prctl(PR_SET_TIMERSLACK, 1UL) != 0)
		perror("keeping the default timer slack");
	router->nap_ns = SHORTEST_NAP_NS;
	return router->idle == IDLE_NAP || watch_ports(router);
}

/* The router often gets its core from a sender whose frame is still in the switch. That frame would wait a whole nap. */
static bool
linger(struct router *router)
{
	uint64_t until = rte_get_timer_cycles() + LINGER_US * router->hz / US_PER_S;

	while (rte_get_timer_cycles() < until)
		if (ports_poll(router) > 0)
			return true;
	return false;
}

/* Where setting a timer is slow, a short nap is over before the thread has left the core. The next is then longer. */
static void
nap(struct router *router)
{
	struct rusage usage;

	(void)nanosleep(&(struct timespec){ .tv_nsec = router->nap_ns }, NULL);
	if (getrusage(RUSAGE_THREAD, &usage) != 0)
		return;
	router->nap_ns += usage.ru_nvcsw == router->sleeps ? NAP_STEP_NS : -NAP_STEP_NS;
	router->nap_ns = RTE_MIN(RTE_MAX(router->nap_ns, SHORTEST_NAP_NS), LONGEST_NAP_NS);
	router->sleeps = usage.ru_nvcsw;
}

/* Neither call can fail on a port that watch_ports() accepted. */
static void
set_interrupts(const struct router *router, bool on)
{
	for (uint16_t id = 0; id < router->port_count; id++)
		(void)(on ? rte_eth_dev_rx_intr_enable(id, 0) : rte_eth_dev_rx_intr_disable(id, 0));
}

static void
block(struct router *router)
{
	struct epoll_event events[PORTS_MAX];

	set_interrupts(router, true);
	/* A frame that came just before raised none. */
	if (ports_poll(router) == 0)
		(void)epoll_wait(router->interrupts, events, PORTS_MAX,
				 router->shaper_backlog > 0 ? SHAPING_BLOCK_MS : LONGEST_BLOCK_MS);
	set_interrupts(router, false);
}

/* Napping takes over half of a core, which is worth it only while there is traffic. */
static bool
is_silent(struct router *router)
{
	uint64_t now = rte_get_timer_cycles(), frames = 0;

	for (uint16_t id = 0; id < router->port_count; id++)
		frames += router->ports[id].received;
	if (frames != router->frames_seen)
		router->doze_at = now + DOZE_AFTER_MS * router->hz / MS_PER_S;
	router->frames_seen = frames;
	return now >= router->doze_at;
}

void
idle_wait(struct router *router)
{
	if (router->idle == IDLE_SPIN)
		rte_pause();
	else if (router->idle == IDLE_BLOCK || (router->idle == IDLE_DOZE && is_silent(router)))
		block(router);
	else if (!linger(router))
		nap(router);
}
