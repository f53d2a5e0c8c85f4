/* The table of flows, on DPDK's hash library. It takes all its memory at the start. */
#include <rte_hash_crc.h>
#include <rte_malloc.h>

#include "flows.h"

#define ESTABLISHED_IDLE_S 7440 /* RFC 5382, REQ-5 */
#define SMALLEST_INDEX 8
#define FIRST_PORT 1024
#define PORT_TRIES 128
/* Frames wait while a step of the sweep runs. */
#define SWEEP_LOOKS 64
#define SWEEP_REMOVALS 4

static struct rte_hash *
create_index(const char *name, uint32_t flows, size_t address_bytes)
{
	return rte_hash_create(&(struct rte_hash_parameters){
		.name = name,
		.entries = RTE_MAX(2 * flows, (uint32_t)SMALLEST_INDEX),
		.key_len = offsetof(struct tuple, addresses) + 2 * address_bytes,
		.hash_func = rte_hash_crc,
		.socket_id = SOCKET_ID_ANY,
		.extra_flag = RTE_HASH_EXTRA_FLAGS_EXT_TABLE, /* or it could be full before its time */
	});
}

const char *
flows_init(struct router *router)
{
	static const char no_room[] = "the table of flows does not fit. Give the program more memory, or fewer flows";
	struct flows *flows = router->flows = rte_zmalloc(NULL, sizeof(*flows), 0);

	if (flows == NULL)
		return no_room;
	flows->all = rte_calloc(NULL, router->flows_max, sizeof(*flows->all), 0);
	flows->freed = rte_calloc(NULL, router->flows_max, sizeof(*flows->freed), 0);
	flows->index[IPV4] = create_index("flows", router->flows_max, sizeof(rte_be32_t));
	if (router->lpm6 != NULL)
		flows->index[IPV6] = create_index("flows6", router->flows_max, sizeof(struct in6_addr));
	flows->idle = router->flow_idle_s * router->hz;
	flows->idle_established = ESTABLISHED_IDLE_S * router->hz;
	if (flows->all == NULL || flows->freed == NULL || flows->index[IPV4] == NULL ||
	    (router->lpm6 != NULL && flows->index[IPV6] == NULL))
		return no_room;
	return NULL;
}

static struct tuple
tuple_from_wan(const struct router *router, const struct flow *flow)
{
	struct tuple tuple = tuple_reversed(&flow->from_lan);

	if (router->is_nat) {
		tuple.addresses[DESTINATION] = rte_cpu_to_be_32(router->ports[WAN].address);
		tuple.ports[DESTINATION] = flow->public_port;
	}
	return tuple;
}

/* A flow keeps its own port, unless another flow to the same far end has that. */
static bool
choose_port(struct router *router, struct flow *flow)
{
	struct flows *flows = router->flows;

	flow->public_port = flow->from_lan.ports[SOURCE];
	for (int tries = 0; tries < PORT_TRIES; tries++) {
		const struct tuple from_wan = tuple_from_wan(router, flow);

		if (rte_hash_lookup(flows->index[IPV4], &from_wan) < 0)
			return true;
		flows->next_port = (flows->next_port + 1) % (UINT16_MAX + 1 - FIRST_PORT);
		flow->public_port = rte_cpu_to_be_16(FIRST_PORT + flows->next_port);
	}
	return false;
}

struct flow *
flow_add(struct router *router, const struct tuple *from_lan)
{
	struct flows *flows = router->flows;
	struct flow opened = { .phase = PHASE_OPENING, .from_lan = *from_lan };

	if (flows->count == router->flows_max || (router->is_nat && !choose_port(router, &opened)))
		return NULL;

	const struct tuple from_wan = tuple_from_wan(router, &opened);
	const uint32_t freed_count = flows->ever_used - flows->count++;
	struct flow *flow = &flows->all[freed_count > 0 ? flows->freed[freed_count - 1] : flows->ever_used++];
	struct rte_hash *index = flows->index[from_lan->family];

	*flow = opened;
	if (rte_hash_add_key_data(index, from_lan, flow) != 0 || rte_hash_add_key_data(index, &from_wan, flow) != 0)
		rte_panic("the index of flows is full before their table\n");
	return flow;
}

static void
flow_remove(struct router *router, struct flow *flow)
{
	struct flows *flows = router->flows;
	const struct tuple from_wan = tuple_from_wan(router, flow);
	struct rte_hash *index = flows->index[from_wan.family];

	if (rte_hash_del_key(index, &flow->from_lan) < 0 || rte_hash_del_key(index, &from_wan) < 0)
		rte_panic("the table of flows and its index disagree\n");
	flow->phase = PHASE_FREE;
	flows->freed[flows->ever_used - flows->count--] = flow - flows->all;
}

bool
flows_advance(struct router *router, uint64_t now)
{
	struct flows *flows = router->flows;

	flows->now = now;
	if (likely(now < flows->sweep_at))
		return false;

	const uint32_t end = RTE_MIN(flows->swept + SWEEP_LOOKS, flows->ever_used), before = flows->count;

	while (flows->swept < end && before - flows->count < SWEEP_REMOVALS) {
		struct flow *flow = &flows->all[flows->swept++];

		if (flow->phase != PHASE_FREE && flow->expires_at <= now)
			flow_remove(router, flow);
	}
	if (flows->swept < flows->ever_used)
		return true;
	flows->swept = 0;
	flows->sweep_at = now + router->hz;
	return false;
}
