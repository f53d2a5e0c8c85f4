/*
 * Holding what leaves a port to a rate, EF first, on DPDK's scheduler. The rate counts what a frame takes on the wire.
 *
 * In one bucket, shorter frames would take the credit that an EF frame waits for, and starve it. So EF has a scheduler
 * of its own, and is then charged to the other one: as tokens that go first there, each as long as the shortest frame.
 */
#include <rte_cycles.h>
#include <rte_malloc.h>
#include <rte_sched.h>

#include "router.h"

#define DSCP_EF 46
#define CLASS_TOKENS 0
#define CLASS_FRAMES RTE_SCHED_TRAFFIC_CLASS_BE
#define UNSEEN_BYTES RTE_SCHED_FRAME_OVERHEAD_DEFAULT
#define TOKEN_BYTES (RTE_ETHER_MIN_LEN - RTE_ETHER_CRC_LEN + UNSEEN_BYTES)
#define TOKENS_MAX (2 * BURST)
#define SMALLEST_BURST (2 * (RTE_ETHER_MAX_LEN - RTE_ETHER_CRC_LEN + UNSEEN_BYTES))
#define BURST_MS 10
#define CLASS_PERIOD_MS 86400000

struct shaper {
	struct rte_mbuf token; /* it has no data, and is queued many times */
	struct rte_sched_port *ef, *rest;
	uint32_t ef_waiting, tokens_waiting;
	uint64_t debt, debt_max; /* bytes of EF that are no tokens yet */
};

/* Only the one pipe's bucket limits. The port and the subport have twice its rate, and a class has a day's worth. */
static struct rte_sched_port *
create_scheduler(uint64_t rate, uint64_t burst, uint16_t queue_frames)
{
	struct rte_sched_subport_profile_params profile = {
		.tb_rate = 2 * rate, .tb_size = 2 * burst, .tc_period = CLASS_PERIOD_MS
	};
	struct rte_sched_pipe_params pipe = {
		.tb_rate = rate, .tb_size = burst, .tc_period = CLASS_PERIOD_MS, .tc_ov_weight = 1,
		.tc_rate = { [CLASS_TOKENS] = rate, [CLASS_FRAMES] = rate }, .wrr_weights = { 1, 1, 1, 1 },
	};
	struct rte_sched_subport_params subport = {
		.n_pipes_per_subport_enabled = 1, .qsize = { [CLASS_TOKENS] = TOKENS_MAX, [CLASS_FRAMES] = queue_frames },
		.pipe_profiles = &pipe, .n_pipe_profiles = 1, .n_max_pipe_profiles = 1,
	};
	struct rte_sched_port_params port = {
		.name = "shaper", .socket = rte_socket_id(), .rate = 2 * rate,
		.mtu = RTE_ETHER_MAX_LEN, .frame_overhead = UNSEEN_BYTES,
		.n_subports_per_port = 1, .n_pipes_per_subport = 1,
		.subport_profiles = &profile, .n_subport_profiles = 1, .n_max_subport_profiles = 1,
	};

	for (int class = 0; class < RTE_SCHED_TRAFFIC_CLASSES_PER_PIPE; class++)
		profile.tc_rate[class] = 2 * rate;

	struct rte_sched_port *scheduler = rte_sched_port_config(&port);

	if (scheduler == NULL || rte_sched_subport_config(scheduler, 0, &subport, 0) != 0 ||
	    rte_sched_pipe_config(scheduler, 0, 0, 0) != 0)
		return NULL;
	return scheduler;
}

const char *
shaper_add(struct router *router, uint16_t port, uint64_t rate_bps, uint16_t queue_frames)
{
	if (router->ports[port].shaper != NULL)
		return "this port has a shaper already";

	const uint64_t burst = RTE_MAX(rate_bps / 8 * BURST_MS / MS_PER_S, (uint64_t)SMALLEST_BURST);
	/* Bytes in what the scheduler takes for a second. */
	const uint64_t rate = rate_bps / 8.0 * rte_get_tsc_hz() / router->hz + 0.5;
	struct shaper *shaper = router->ports[port].shaper = rte_zmalloc(NULL, sizeof(*shaper), RTE_CACHE_LINE_SIZE);

	if (shaper == NULL || (shaper->ef = create_scheduler(rate, burst, queue_frames)) == NULL ||
	    (shaper->rest = create_scheduler(rate, burst, queue_frames)) == NULL)
		return "DPDK cannot make the shaper";
	shaper->token.pkt_len = TOKEN_BYTES - UNSEEN_BYTES;
	rte_sched_port_pkt_write(shaper->rest, &shaper->token, 0, 0, CLASS_TOKENS, 0, RTE_COLOR_GREEN);
	shaper->debt_max = burst + (uint64_t)queue_frames * SMALLEST_BURST;
	router->shaper_room += 2 * queue_frames;
	return NULL;
}

static bool
is_ef(struct rte_mbuf *frame)
{
	if (ether_of(frame)->ether_type == RTE_BE16(RTE_ETHER_TYPE_IPV4))
		return ipv4_of(frame)->type_of_service >> 2 == DSCP_EF;
	return (rte_be_to_cpu_32(ipv6_of(frame)->ip6_flow) >> 22 & 0x3f) == DSCP_EF;
}

void
shaper_send(struct router *router, uint16_t port, struct rte_ether_addr to, struct rte_mbuf **frames, uint16_t count)
{
	struct shaper *shaper = router->ports[port].shaper;

	/* Singly, since the library frees what it refuses and does not say which. */
	for (uint16_t i = 0; i < count; i++) {
		const bool ef = is_ef(frames[i]);
		const uint32_t bytes = frames[i]->pkt_len + UNSEEN_BYTES;
		struct rte_sched_port *scheduler = ef ? shaper->ef : shaper->rest;

		/* The bucket might never hold enough for it, and it would block its queue. */
		if (unlikely(bytes > SMALLEST_BURST)) {
			drop(router, frames[i], ef ? DROP_shaped_ef : DROP_shaped);
			continue;
		}
		ether_of(frames[i])->dst_addr = to;
		ether_of(frames[i])->src_addr = router->ports[port].mac;
		rte_sched_port_pkt_write(scheduler, frames[i], 0, 0, CLASS_FRAMES, 0, RTE_COLOR_GREEN);
		if (rte_sched_port_enqueue(scheduler, &frames[i], 1) == 0) {
			router->drops[ef ? DROP_shaped_ef : DROP_shaped]++;
			continue;
		}
		router->shaper_backlog++;
		if (ef) {
			shaper->ef_waiting++;
			shaper->debt = RTE_MIN(shaper->debt + bytes, shaper->debt_max);
		}
	}
}

static void
queue_tokens(struct shaper *shaper)
{
	struct rte_mbuf *token = &shaper->token;

	for (; shaper->debt >= TOKEN_BYTES && shaper->tokens_waiting < TOKENS_MAX; shaper->debt -= TOKEN_BYTES)
		shaper->tokens_waiting += rte_sched_port_enqueue(shaper->rest, &token, 1);
}

/* Returns how many frames it has sent on, and sets `more` if the bucket may allow more. */
static uint16_t
release(struct router *router, uint16_t port, struct rte_sched_port *scheduler, bool *more)
{
	struct shaper *shaper = router->ports[port].shaper;
	struct rte_mbuf *frames[BURST];
	const uint16_t taken = rte_sched_port_dequeue(scheduler, frames, BURST);
	uint16_t count = 0;

	for (uint16_t i = 0; i < taken; i++)
		if (frames[i] != &shaper->token)
			frames[count++] = frames[i];
	shaper->tokens_waiting -= taken - count;
	router->shaper_backlog -= count;
	port_queue(router, port, frames, count);
	*more = taken == BURST;
	return count;
}

void
shaper_release(struct router *router, uint16_t port)
{
	struct shaper *shaper = router->ports[port].shaper;

	for (bool more = shaper->ef_waiting > 0; more;)
		shaper->ef_waiting -= release(router, port, shaper->ef, &more);
	for (bool more = true; more;) {
		queue_tokens(shaper);
		(void)release(router, port, shaper->rest, &more);
	}
}
