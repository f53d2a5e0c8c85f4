/* Sorting what arrives by its Ethernet header. */
#include "flows.h"

static bool
is_ipv6_for(const struct port *port, struct rte_mbuf *frame)
{
	const struct rte_ether_hdr *ether = ether_of(frame);

	return port->length6 != 0 && is_whole(frame) && ether->ether_type == RTE_BE16(RTE_ETHER_TYPE_IPV6) &&
	       (rte_is_same_ether_addr(&ether->dst_addr, &port->mac) || rte_is_multicast_ether_addr(&ether->dst_addr));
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
	const struct port *own = &router->ports[port];
	struct next_hop hops[BURST];

	if (router->flows != NULL && port == WAN)
		count = filter_frames(router, WAN, IPV4, frames, count);
	for (uint16_t i = 0; i < count; i++) {
		bool ipv4_for_us = ether_is_for(own, frames[i], RTE_BE16(RTE_ETHER_TYPE_IPV4));

		hops[i] = likely(ipv4_for_us) ? ipv4_route(router, frames[i]) : (struct next_hop){ 0 };
	}
	for (uint16_t first = 0, end = 1; first < count; first = end++) {
		if (likely(hops[first].gateway != 0)) {
			while (end < count && hops[end].gateway == hops[first].gateway)
				end++;
			ipv4_forward(router, port, hops[first], frames + first, end - first);
		} else if (is_ipv6_for(own, frames[first])) {
			while (end < count && is_ipv6_for(own, frames[end]))
				end++;
			ipv6_input(router, port, frames + first, end - first);
		} else {
			handle_other(router, port, frames[first]);
		}
	}
}
