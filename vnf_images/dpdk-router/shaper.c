/* Holding what leaves a port to a rate, EF first, on DPDK's scheduler. The rate counts what a frame takes on the wire. */
#include <rte_cycles.h>
#include <rte_malloc.h>
#include <rte_sched.h>

#include "router.h"

#define DSCP_EF 46
#define CLASS_EF 0
#define CLASS_REST RTE_SCHED_TRAFFIC_CLASS_BE
#define LONGEST_ON_WIRE (RTE_ETHER_MAX_LEN - RTE_ETHER_CRC_LEN + RTE_SCHED_FRAME_OVERHEAD_DEFAULT)
#define BURST_MS 10
#define CLASS_PERIOD_MS 86400000
#define LONGEST_PAUSE_CYCLES ((1 << 24) - (1 << 22)) /* the library's clock loses each whole 2^24 between two calls */

struct shaper {
	struct rte_sched_port *scheduler;
	uint64_t bytes_per_second;
	uint64_t paused_until; /* TSC cycles */
	uint32_t ef_waiting, ef_longest;
};

/* Only the one pipe's bucket limits. The port and the subport have twice its rate, and a class has a day's worth. */
static struct rte_sched_port *
create_scheduler(uint64_t rate, uint16_t queue_frames)
{
	const uint64_t burst = RTE_MAX(rate * BURST_MS / MS_PER_S, 2 * (uint64_t)LONGEST_ON_WIRE);
	struct rte_sched_subport_profile_params profile = {
		.tb_rate = 2 * rate, .tb_size = 2 * burst, .tc_period = CLASS_PERIOD_MS
	};
	struct rte_sched_pipe_params pipe = {
		.tb_rate = rate, .tb_size = burst, .tc_period = CLASS_PERIOD_MS, .tc_ov_weight = 1,
		.tc_rate = { [CLASS_EF] = rate, [CLASS_REST] = rate }, .wrr_weights = { 1, 1, 1, 1 },
	};
	struct rte_sched_subport_params subport = {
		.n_pipes_per_subport_enabled = 1, .qsize = { [CLASS_EF] = queue_frames, [CLASS_REST] = queue_frames },
		.pipe_profiles = &pipe, .n_pipe_profiles = 1, .n_max_pipe_profiles = 1,
	};
	struct rte_sched_port_params port = {
		.name = "shaper", .socket = rte_socket_id(), .rate = 2 * rate,
		.mtu = RTE_ETHER_MAX_LEN, .frame_overhead = RTE_SCHED_FRAME_OVERHEAD_DEFAULT,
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

	struct shaper *shaper = router->ports[port].shaper = rte_zmalloc(NULL, sizeof(*shaper), 0);

	if (shaper == NULL || (shaper->scheduler = create_scheduler(rate_bps / 8, queue_frames)) == NULL)
		return "DPDK cannot make the shaper";
	shaper->bytes_per_second = rate_bps / 8;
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
		const uint32_t bytes = frames[i]->pkt_len + RTE_SCHED_FRAME_OVERHEAD_DEFAULT;

		/* The bucket might never hold enough for it, and it would block its queue. */
		if (unlikely(bytes > 2 * LONGEST_ON_WIRE)) {
			drop(router, frames[i], ef ? DROP_shaped_ef : DROP_shaped);
			continue;
		}
		ether_of(frames[i])->dst_addr = to;
		ether_of(frames[i])->src_addr = router->ports[port].mac;
		rte_sched_port_pkt_write(shaper->scheduler, frames[i], 0, 0, ef ? CLASS_EF : CLASS_REST, 0, RTE_COLOR_GREEN);
		if (rte_sched_port_enqueue(shaper->scheduler, &frames[i], 1) == 0) {
			router->drops[ef ? DROP_shaped_ef : DROP_shaped]++;
			continue;
		}
		router->shaper_backlog++;
		if (ef)
			shaper->ef_longest = shaper->ef_waiting++ > 0 ? RTE_MAX(shaper->ef_longest, bytes) : bytes;
	}
}

void
shaper_release(struct router *router, uint16_t port)
{
	struct shaper *shaper = router->ports[port].shaper;
	struct rte_mbuf *frames[BURST];
	const uint64_t now = rte_get_tsc_cycles();

	if (now < shaper->paused_until)
		return;

	const uint16_t count = rte_sched_port_dequeue(shaper->scheduler, frames, BURST);

	for (uint16_t i = 0; i < count; i++)
		shaper->ef_waiting -= is_ef(frames[i]);
	router->shaper_backlog -= count;
	port_queue(router, port, frames, count);
	/* The library gives a shorter frame the credit that is not yet enough for EF's, so EF would starve. */
	if (shaper->ef_waiting > 0 && count < BURST) {
		const uint64_t earned_in = shaper->ef_longest * rte_get_tsc_hz() / shaper->bytes_per_second;

		shaper->paused_until = rte_get_tsc_cycles() + RTE_MIN(earned_in, (uint64_t)LONGEST_PAUSE_CYCLES);
	}
}
