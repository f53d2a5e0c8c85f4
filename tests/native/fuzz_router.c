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

/* DPDK's buffers are not the sanitizer's, so what lies beyond a frame is marked by hand. */
static void
feed(struct router *router, uint16_t port, const uint8_t *data, uint32_t length)
{
	struct rte_mbuf *frame = rte_pktmbuf_alloc(router->pool);
	uint8_t *end = (uint8_t *)memcpy(rte_pktmbuf_append(frame, (uint16_t)length), data, length) + length;
	uint16_t room = rte_pktmbuf_tailroom(frame);

	/* Held here, so that a reply cannot be built in the marked buffer. */
	rte_pktmbuf_refcnt_update(frame, 1);
	ASAN_POISON_MEMORY_REGION(end, room);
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
		feed(&router, ports[i], seeds[i], lengths[i]);
	}
	for (long rounds = atol(argv[4]), round = rounds; round > 0; round--) {
		feed(&router, ports[round % count], mutant, mutate(mutant, seeds[round % count], lengths[round % count]));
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
