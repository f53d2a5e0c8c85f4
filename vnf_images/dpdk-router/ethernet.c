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

/* A burst leaves in runs of frames that go the same way. */
void
ether_input(struct router *router, uint16_t port, struct rte_mbuf **frames, uint16_t count)
{
	const struct port *own = &router->ports[port];

	if (router->flows != NULL && port == WAN)
		count = filter_frames(router, WAN, IPV4, frames, count);
	for (uint16_t run; count > 0; frames += run, count -= run) {
		struct next_hop to;

		if (likely(ether_is_for(own, frames[0], RTE_BE16(RTE_ETHER_TYPE_IPV4)) &&
			   (run = ipv4_route(router, frames, count, &to)) > 0)) {
			ipv4_forward(router, port, to, frames, run);
			continue;
		}
		run = 1;
		if (!is_ipv6_for(own, frames[0])) {
			handle_other(router, port, frames[0]);
			continue;
		}
		while (run < count && is_ipv6_for(own, frames[run]))
			run++;
		ipv6_input(router, port, frames, run);
	}
}
