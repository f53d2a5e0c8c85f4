/*
 * usage: fuzz_router EAL_OPTION... -- CONFIG COUNTERS SEED ROUNDS HEX...
 * Feeds those frames and then mutants of them to the router, and prints how many buffers were not given back.
 * A frame's first byte names its port.
 */
#include <sanitizer/asan_interface.h>

#include <rte_cycles.h>
#include <rte_eal.h>

#include "flows.h"
#include "mutate.h"

#define SEEDS_MAX 32

static struct rte_mbuf *
frame_of(struct router *router, const uint8_t *data, uint32_t length)
{
	struct rte_mbuf *frame = rte_pktmbuf_alloc(router->pool);

	memcpy(rte_pktmbuf_append(frame, (uint16_t)length), data, length);
	return frame;
}

/* A frame that joins another's run must be one that would go the same way alone. */
static void
check_follower(struct router *router, uint16_t port, struct rte_mbuf *leader, struct rte_mbuf *follower)
{
	struct rte_mbuf *frames[] = { leader, follower };
	const struct port *own = &router->ports[port];
	struct next_hop together, alone;

	if (ether_is_for(own, leader, RTE_BE16(RTE_ETHER_TYPE_IPV4)) && ipv4_route(router, frames, 2, &together) == 2 &&
	    !(ether_is_for(own, follower, RTE_BE16(RTE_ETHER_TYPE_IPV4)) && ipv4_route(router, &follower, 1, &alone) &&
	      alone.gateway == together.gateway && alone.port == together.port))
		abort();
	rte_pktmbuf_free(leader);
}

/* DPDK's buffers are not the sanitizer's, so what lies beyond a frame is marked by hand. */
static void
feed(struct router *router, uint16_t port, struct rte_mbuf *leader, struct rte_mbuf *frame)
{
	uint8_t *end = rte_pktmbuf_mtod_offset(frame, uint8_t *, frame->data_len);
	uint16_t room = rte_pktmbuf_tailroom(frame);

	/* Held here, so that a reply cannot be built in the marked buffer. */
	rte_pktmbuf_refcnt_update(frame, 1);
	ASAN_POISON_MEMORY_REGION(end, room);
	check_follower(router, port, leader, frame);
	ether_input(router, port, &frame, 1);
	ASAN_UNPOISON_MEMORY_REGION(end, room);
	ports_flush(router);
	rte_pktmbuf_free(frame);
}

int
main(int argc, char **argv)
{
	static struct router router;
	uint8_t seeds[SEEDS_MAX][MUTANT_BYTES_MAX], mutant[MUTANT_BYTES_MAX], ports[SEEDS_MAX];
	uint32_t lengths[SEEDS_MAX];
	int taken = rte_eal_init(argc, argv), count = argc - taken - 5;

	argv += taken;
	router.hz = clock_measure_hz();
	if (taken < 0 || count < 1 || count > SEEDS_MAX || !routes_init(&router) || !neighbours_init(&router) ||
	    !config_load(&router, argv[1]) || !ports_start(&router))
		return 2;
	srandom((unsigned int)atoi(argv[3]));
	for (int i = 0; i < count; i++) {
		lengths[i] = strlen(argv[5 + i]) / 2;
		for (size_t at = 0; at < lengths[i]; at++)
			sscanf(argv[5 + i] + 2 * at, "%2hhx", &seeds[i][at]);
		ports[i] = seeds[i][0];
		memcpy(seeds[i], &router.ports[ports[i]].mac, RTE_ETHER_ADDR_LEN);
		feed(&router, ports[i], frame_of(&router, seeds[i], lengths[i]), frame_of(&router, seeds[i], lengths[i]));
	}
	for (long rounds = atol(argv[4]), round = rounds; round > 0; round--) {
		const int own = round % count, other = round / count % count;

		feed(&router, ports[own], frame_of(&router, seeds[other], lengths[other]),
		     frame_of(&router, mutant, mutate(mutant, seeds[own], lengths[own])));
		if (round % 100 == 0) {
			neighbours_tick(&router, rte_get_timer_cycles());
			icmp_tick(&router);
			/* A second for each thousand frames, so that flows expire. */
			while (router.flows != NULL && flows_advance(&router, (rounds - round) * rte_get_timer_hz() / 1000))
				;
		}
	}
	printf("%u\n", rte_mempool_in_use_count(router.pool) - router.held_total - router.shaper_backlog);
	return counters_save(&router, argv[2]) ? 0 : 3;
}
