/* Sorting what arrives by its Ethernet header. */
#include "router.h"

static bool
is_whole(const struct rte_mbuf *frame)
{
	return frame->data_len >= sizeof(struct rte_ether_hdr) && frame->nb_segs == 1;
}

static void
handle_other(struct router *router, uint16_t port, struct rte_mbuf *frame)
{
	const struct rte_ether_hdr *ether = ether_of(frame);

	if (!is_whole(frame))
		drop(router, frame, DROP_truncated);
	else if (!rte_is_same_ether_addr(&ether->dst_addr, &router->ports[port].mac) &&
		 !rte_is_broadcast_ether_addr(&ether->dst_addr))
		drop(router, frame, DROP_other_mac);
	else if (ether->ether_type == RTE_BE16(RTE_ETHER_TYPE_IPV4))
		ipv4_input(router, port, frame);
	else if (ether->ether_type == RTE_BE16(RTE_ETHER_TYPE_ARP))
		arp_input(router, port, frame);
	else
		drop(router, frame, DROP_not_ipv4);
}

/* The whole burst is read before any of it is written, so that its lookups overlap. It then leaves in runs. */
void
ether_input(struct router *router, uint16_t port, struct rte_mbuf **frames, uint16_t count)
{
	const struct rte_ether_addr mac = router->ports[port].mac;
	struct next_hop hops[BURST];

	for (uint16_t i = 0; i < count; i++) {
		const struct rte_ether_hdr *ether = ether_of(frames[i]);
		bool ipv4_for_us = is_whole(frames[i]) && memcmp(&ether->dst_addr, &mac, sizeof(mac)) == 0 &&
				   ether->ether_type == RTE_BE16(RTE_ETHER_TYPE_IPV4);

		hops[i] = likely(ipv4_for_us) ? ipv4_route(router, frames[i]) : (struct next_hop){ 0 };
	}
	for (uint16_t first = 0, end = 1; first < count; first = end++) {
		if (unlikely(hops[first].gateway == 0)) {
			handle_other(router, port, frames[first]);
			continue;
		}
		while (end < count && hops[end].gateway == hops[first].gateway)
			end++;
		ipv4_forward(router, hops[first], frames + first, end - first);
	}
}
