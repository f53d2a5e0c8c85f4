/*
 * usage: fuzz_router EAL_OPTION... -- CONFIG COUNTERS SEED ROUNDS HEX...
 * Feeds mutants of those frames to the router's first port, and prints how many buffers were not given back.
 */
#include <sanitizer/asan_interface.h>

#include <rte_cycles.h>
#include <rte_eal.h>

#include "mutate.h"
#include "router.h"

/* DPDK's buffers are not the sanitizer's, so what lies beyond a frame is marked by hand. */
static void
feed(struct router *router, const uint8_t *data, uint32_t length)
{
	struct rte_mbuf *frame = rte_pktmbuf_alloc(router->pool);
	uint8_t *end = (uint8_t *)memcpy(rte_pktmbuf_append(frame, (uint16_t)length), data, length) + length;
	uint16_t room = rte_pktmbuf_tailroom(frame);

	/* Held here, so that a reply cannot be built in the marked buffer. */
	rte_pktmbuf_refcnt_update(frame, 1);
	ASAN_POISON_MEMORY_REGION(end, room);
	ether_input(router, 0, &frame, 1);
	ASAN_UNPOISON_MEMORY_REGION(end, room);
	ports_flush(router);
	rte_pktmbuf_free(frame);
}

int
main(int argc, char **argv)
{
	static struct router router;
	uint8_t seeds[8][MUTANT_BYTES_MAX], mutant[MUTANT_BYTES_MAX];
	int taken = rte_eal_init(argc, argv), count = argc - taken - 5;

	argv += taken;
	if (taken < 0 || count < 1 || count > 8 || !routes_init(&router) || !arp_init(&router) ||
	    !config_load(&router, argv[1]) || !ports_start(&router))
		return 2;
	srandom((unsigned int)atoi(argv[3]));
	for (int i = 0; i < count; i++) {
		for (size_t at = 0; at < strlen(argv[5 + i]) / 2; at++)
			sscanf(argv[5 + i] + 2 * at, "%2hhx", &seeds[i][at]);
		memcpy(seeds[i], &router.ports[0].mac, RTE_ETHER_ADDR_LEN);
	}
	for (long round = atol(argv[4]); round > 0; round--) {
		feed(&router, mutant, mutate(mutant, seeds[round % count], (uint32_t)strlen(argv[5 + round % count]) / 2));
		if (round % 100 == 0) {
			arp_tick(&router, rte_get_timer_cycles());
			icmp_tick(&router);
		}
	}
	printf("%u\n", rte_mempool_in_use_count(router.pool) - router.held_total);
	return counters_save(&router, argv[2]) ? 0 : 3;
}
