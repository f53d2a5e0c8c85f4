/* The verdict on each frame. The WAN's are judged before they are routed, and the LAN's after. */
#include <rte_tcp.h>

#include "flows.h"

#define PASS DROP_REASON_COUNT

/* False for a segment that cannot come at this point. Sequence numbers are not checked. */
static bool
follow_tcp(struct flow *flow, enum side side, uint8_t flags)
{
	if (flags & RTE_TCP_RST_FLAG) {
		flow->phase = PHASE_CLOSING;
	} else if (flow->phase == PHASE_OPENING) {
		if (flags & RTE_TCP_FIN_FLAG || (side == LAN && flags != RTE_TCP_SYN_FLAG))
			return false;
		if (side == WAN && flags & RTE_TCP_SYN_FLAG)
			flow->phase = PHASE_ANSWERED;
	} else if (flags & RTE_TCP_FIN_FLAG) {
		flow->phase = PHASE_CLOSING;
	} else if (side == LAN && flow->phase == PHASE_ANSWERED && flags == RTE_TCP_ACK_FLAG) {
		flow->phase = PHASE_ESTABLISHED;
	} else if (side == LAN && flow->phase == PHASE_CLOSING && flags == RTE_TCP_SYN_FLAG) {
		flow->phase = PHASE_OPENING;
	}
	return true;
}

static bool
may_open(const struct packet *packet)
{
	return packet->tuple.side == LAN && packet->quoted == NULL &&
	       (packet->tuple.protocol != IPPROTO_TCP || packet->tcp_flags == RTE_TCP_SYN_FLAG);
}

/* For a frame that had no flow when its burst came, or one that has expired. */
static __rte_noinline enum drop_reason
open_flow(struct router *router, const struct packet *packet, struct flow **flow)
{
	void *found;

	if (rte_hash_lookup_data(router->flows->index[packet->tuple.family], &packet->tuple, &found) >= 0) {
		*flow = found;
		if ((*flow)->expires_at > router->flows->now)
			return PASS;
	}
	if (!may_open(packet))
		return DROP_no_flow;
	if (router->rules != NULL && rules_deny(router, &packet->tuple))
		return DROP_denied;
	if (*flow == NULL && (*flow = flow_add(router, &packet->tuple)) == NULL)
		return DROP_flow_table_full;
	(*flow)->phase = PHASE_OPENING;
	return PASS;
}

static __rte_always_inline enum drop_reason
judge(struct router *router, struct rte_mbuf *frame, const struct packet *packet, struct flow *flow)
{
	const struct flows *flows = router->flows;
	const enum side side = packet->tuple.side;
	enum drop_reason verdict;

	if (unlikely(flow == NULL || flow->expires_at <= flows->now) &&
	    (verdict = open_flow(router, packet, &flow)) != PASS)
		return verdict;
	if (likely(packet->quoted == NULL)) {
		if (packet->tuple.protocol == IPPROTO_TCP && !follow_tcp(flow, side, packet->tcp_flags))
			return DROP_no_flow;
		flow->expires_at = flows->now + (flow->phase == PHASE_ESTABLISHED ? flows->idle_established : flows->idle);
	}
	if (!router->is_nat)
		return PASS;
	/* Once it is translated, the error would tell the WAN a private address. */
	if (unlikely(ipv4_of(frame)->time_to_live <= 1)) {
		icmp_report(router, side, frame, ICMP_TIME_EXCEEDED);
		return DROP_ttl_expired;
	}
	nat_translate(router, flow, packet, ipv4_of(frame));
	return PASS;
}

static bool
needs_flow(const struct router *router, struct rte_mbuf *frame, enum side side, enum family family)
{
	return side == LAN || (family == IPV4 ? ipv4_needs_flow(router, frame) : ipv6_needs_flow(router, frame));
}

uint16_t
filter_frames(struct router *router, enum side side, enum family family, struct rte_mbuf **frames, uint16_t count)
{
	struct packet packets[BURST];
	enum drop_reason verdicts[BURST];
	const void *keys[BURST];
	void *found[BURST];
	uint8_t places[BURST];
	uint16_t wanted = 0, kept = 0;
	uint64_t hits = 0;

	for (uint16_t i = 0; i < count; i++) {
		verdicts[i] = PASS;
		if (needs_flow(router, frames[i], side, family) &&
		    (verdicts[i] = packet_read(&packets[i], frames[i], side, family)) == PASS) {
			keys[wanted] = &packets[i].tuple;
			places[wanted++] = i;
		}
	}
	if (wanted > 0 && rte_hash_lookup_bulk_data(router->flows->index[family], keys, wanted, &hits, found) < 0)
		rte_panic("cannot look flows up\n");
	for (uint16_t k = 0; k < wanted; k++) {
		const uint8_t i = places[k];

		verdicts[i] = judge(router, frames[i], &packets[i], hits >> k & 1 ? found[k] : NULL);
	}
	for (uint16_t i = 0; i < count; i++) {
		if (likely(verdicts[i] == PASS))
			frames[kept++] = frames[i];
		else
			drop(router, frames[i], verdicts[i]);
	}
	return kept;
}
